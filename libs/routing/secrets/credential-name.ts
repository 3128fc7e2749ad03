/** What a name says of its value. The weaker the name, the more the value must look like a secret. */
export type NameKind = 'password' | 'secret' | 'token' | 'key';

/** How every name of a credential ends, in any case. */
export const NAME_ENDING = /(?:pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|auth)(?:_?\d{1,2}|_prod|_dev)?/
  .source;

const CREDENTIAL_NAME = new RegExp(`${NAME_ENDING}$`, 'i');

/** Matched in order against a name in snake case. */
const KINDS: readonly [RegExp, NameKind | undefined][] = [
  [
    /(?:^|_)(?:[be]os|pad|unk|sep|cls|mask|page|next|prev|continuation|pagination|sync|cursor|cancel|csrf|xsrf|idempotency|request|change|update|lock|input|output)_?token/,
    undefined,
  ],
  [/(?:^|_)(?:public|pub|publishable|site|cache|idempotency|partition|sort|gpg|host)_?key/, undefined],
  [
    /pass(?:word|wd|phrase)|_pwd|(?:db|sql|pg|redis|smtp|mail|ftp|ssh|user|admin|root|auth|proxy|default)_?pass/,
    'password',
  ],
  [/secret|(?:api|access|auth|account|private|signing|encryption|master|license|subscription)_?key/, 'secret'],
  [/(?:api|access|auth|bearer|refresh|bot|session|private|admin)_?token/, 'secret'],
  [/token|^pwd|(?:^|_)pass(?![a-z])/, 'token'],
  [/_(?:key|auth)$|^auth$/, 'key'],
];

export function nameKind(name: string): NameKind | undefined {
  if (name.length > 80 || !CREDENTIAL_NAME.test(name)) return undefined;
  const snake = name.replace(/(?<=[a-z])(?=[A-Z])|[-. ]/g, '_').toLowerCase();
  const kind = KINDS.find(([pattern]) => pattern.test(snake))?.[1];
  // Outside environment variables, a plain `key` is nearly always the key of a map.
  if (kind === 'key' && snake.endsWith('key') && !isEnvironmentName(name)) return undefined;
  return kind === 'token' && snake.includes('_') && isEnvironmentName(name) ? 'secret' : kind;
}

export function isEnvironmentName(name: string): boolean {
  return /^[A-Z][A-Z0-9_]*$/.test(name);
}
