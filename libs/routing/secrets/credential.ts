/** What a name says of its value. The weaker the name, the more the value must look like a secret. */
export type NameKind = 'password' | 'secret' | 'token' | 'key';

/**
 * How a value is written, which says whether it can be code:
 * - `literal`: in quotes, or in a JSON string.
 * - `setting`: bare where bare means literal, as in `DB_PASSWORD=…` or a URL.
 * - `line`: bare and last on its line, as in YAML or an INI file. It may also be a variable or a type.
 * - `inline`: bare amid code or prose.
 */
export type Writing = 'literal' | 'setting' | 'line' | 'inline';

/** How every name of a credential ends, in any case. */
export const NAME_ENDING = /(?:pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|auth)(?:_?\d{1,2}|_prod|_dev)?/
  .source;

const CREDENTIAL_NAME = new RegExp(`${NAME_ENDING}$`, 'i');

/** Matched in order against a name in snake case. */
const KINDS: readonly [RegExp, NameKind | undefined][] = [
  [/(?:page|next|prev|continuation|pagination|sync|cursor|cancel|csrf|xsrf|idempotency|request)_?token/, undefined],
  [/(?:public|pub|publishable|site|cache|idempotency|partition|sort|primary|foreign|gpg|host)_?key/, undefined],
  [/pass(?:word|wd|phrase)|_(?:pwd|pass)(?:$|_|\d)/, 'password'],
  [/secret|(?:api|access|auth|account|private|signing|encryption|master|license|subscription)_?key/, 'secret'],
  [/(?:api|access|auth|bearer|refresh|bot|session|private|admin)_?token/, 'secret'],
  [/token|^(?:pwd|pass)$/, 'token'],
  [/_(?:key|auth)$|^auth$/, 'key'],
];

export function nameKind(name: string): NameKind | undefined {
  if (name.length > 80 || !CREDENTIAL_NAME.test(name)) return undefined;
  const snake = name.replace(/(?<=[a-z])(?=[A-Z])|[-. ]/g, '_').toLowerCase();
  const kind = KINDS.find(([pattern]) => pattern.test(snake))?.[1];
  // Outside environment variables, a plain `key` is nearly always the key of a map.
  if (kind === 'key' && snake.endsWith('key') && !isEnvironmentName(name)) return undefined;
  return kind === 'token' && snake.endsWith('_token') && isEnvironmentName(name) ? 'secret' : kind;
}

export function isEnvironmentName(name: string): boolean {
  return /^[A-Z][A-Z0-9_]*$/.test(name);
}

/** A template, a variable, a path or an address: it says where the secret is. */
const REFERENCE =
  /^(?:\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$[A-Za-z]+$|\$env:|%\w+%$|%[sdvq(]|[<[{].*[>\]}]$|[.~]{0,2}\/[a-z.]+(?:\/|$)|[a-z+]+:\/\/|arn:|os\.environ)|[$#]\{|\$\(|\{\{|\{[a-z_.]*\}/;
const PLACEHOLDER =
  /^(?:your|my[-_ ]|the[-_ ]|some|insert|enter|replace|change[-_]?(?:me|this)$|dummy|fake|mock|sample|example|<)|[-_ ]here$|placeholder|redacted|xxx|\*\*\*|\.\.\.|…|•/i;
/** Words that stand where a password would, in types, schemas, labels and documentation. */
const STAND_IN =
  /^(?:(?:new|old|current|confirm|user|db|no|a|my|test)?[-_ ]?(?:pass(?:word|wd|phrase)?|secret|token|(?:api[-_]?)?key)s?|string|number|boolean|object|unknown|undefined|required|optional|hidden|masked|default|(?:dis|en)abled|missing|invalid|incorrect|expired|nullptr|varchar|bearer|include|inherit)[:.!?]?$/i;
/** A call, an index, a generic type, a member or an operator. */
const CODE = /^[!&*@(+-]*[A-Za-z_$][\w$]*(?:[([<]|(?:\??\.|->|::)[A-Za-z_#(])|^[^\w!@#$%^&*+/-]/;
/** Words joined as programmers join them, perhaps with a number, as in `user_name`, `sha256Digest` or `Uint8Array`. */
const IDENTIFIER =
  /^[_$#@*&!-]*(?:[A-Za-z]+(?:[-_.:/]+[A-Za-z]+)+|[a-z]+(?:[A-Z]+[a-z]+)+|(?:[A-Z]+[a-z]+)+|[A-Z]+)[_?!]*$/;
const TYPE = /^(?:u?int|float|base|sha|utf|big(?:u?int))\d{1,3}[A-Za-z]*$/i;
const PASSPHRASE = /^[a-z]{3,12}(?: [a-z]{3,12}){3,7}$/;
const SENTENCE_WORD = /\b(?:the|for|your|you|not|must|and|with|that|this|are|was|pass\w*|secret|token|key)\b/;

/** Generated keys change between letters, digits and cases far more often than names do. */
function looksGenerated(value: string): boolean {
  const runs = value.match(/\d+|[A-Z][a-z]+|[A-Z]+|[a-z]+/g)?.length ?? 0;
  return /^[\w+/=.:~-]+$/.test(value) && /\d/.test(value) && runs >= 6 && value.length / runs < 3.6;
}

function isPassword(value: string, writing: Writing): boolean {
  if (writing === 'setting') return !/^[A-Z]+(?:_[A-Z]+)+$/.test(value);
  if (writing === 'literal')
    return !(
      IDENTIFIER.test(value) &&
      /pass|secret|token|key|^[A-Z][a-z]+$|[A-Z]_/i.test(value) &&
      /[^a-z]/.test(value) &&
      /pass|secret|token|key/i.test(value)
    );
  if (IDENTIFIER.test(value) || TYPE.test(value)) return false;
  if (/^[a-z]+$/.test(value)) return writing === 'line' && value.length >= 8;
  return /[A-Za-z]/.test(value) ? /\d|[!@#$%^&*]./.test(value) : /^\d{6,}$/.test(value);
}

/** Whether the value given to a credential's name is a credential, rather than code, a label or a placeholder. */
export function isCredential(kind: NameKind, value: string, writing: Writing): boolean {
  if (value.length < (kind === 'password' ? 6 : 8) || REFERENCE.test(value)) return false;
  if (value.length >= 16 && looksGenerated(value))
    return writing === 'literal' || !/^[a-z]+\.[A-Za-z]{3}/.test(value) || value.length > 40;
  if (kind === 'key' || PLACEHOLDER.test(value) || STAND_IN.test(value)) return false;
  if (/\s/.test(value)) return kind === 'password' && PASSPHRASE.test(value) && !SENTENCE_WORD.test(value);
  if (!/[A-Za-z0-9]{2}|[A-Za-z]\W\d/.test(value) || (writing !== 'literal' && CODE.test(value))) return false;
  if (kind === 'token' && !(/\d/.test(value) && /[A-Za-z]/.test(value))) return false;
  return isPassword(value, writing);
}
