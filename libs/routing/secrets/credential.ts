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
  [
    /(?:[be]os|pad|unk|sep|cls|mask|page|next|prev|continuation|pagination|sync|cursor|cancel|csrf|xsrf|idempotency|request|change|update|lock|input|output)_?token/,
    undefined,
  ],
  [/(?:public|pub|publishable|site|cache|idempotency|partition|sort|primary|foreign|gpg|host)_?key/, undefined],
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
  // Test runners print this before each name.
  if (name === 'PASS') return undefined;
  // Outside environment variables, a plain `key` is nearly always the key of a map.
  if (kind === 'key' && snake.endsWith('key') && !isEnvironmentName(name)) return undefined;
  return kind === 'token' && snake.includes('_') && isEnvironmentName(name) ? 'secret' : kind;
}

export function isEnvironmentName(name: string): boolean {
  return /^[A-Z][A-Z0-9_]*$/.test(name);
}

/** A template, a variable, a path or an address: it says where the secret is. */
const REFERENCE =
  /^(?:\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$[A-Za-z]+$|\$env:|%\w+%$|%[sdvq(]|[<[{].*[>\]}]$|[.~]{0,2}\/[a-z.]+(?:\/|$)|[a-z+]+:\/\/|[au]rn:|-?0x[\dA-Fa-f]{1,8}$|os\.environ)|[$#]\{|\$\(|\{\{|\{[a-z_.]*\}/;
const PLACEHOLDER =
  /^(?:your|my[-_ ]|the[-_ ]|some|insert|enter|replace|change[-_]?(?:me|this)$|dummy|fake|mock|sample|example|<)|[-_ ]here$|placeholder|redacted|xxx|\*\*\*|\.\.\.|…|•/i;
/** Words that stand where a password would, in types, schemas, labels and documentation. */
const STAND_IN =
  /^(?:(?:new|old|current|confirm|user|db|no|a|my|test)?[-_ ]?(?:p(?:a|@|%40)ss(?:word|wd|phrase)?|credential|secret|token|(?:api[-_]?)?key)s?|string|number|boolean|object|unknown|undefined|required|optional|hidden|masked|default|(?:dis|en)abled|missing|invalid|incorrect|expired|nullptr|varchar|bearer|include|inherit)[:.!?]?$/i;
/** A call, an index, a generic type, a member or an operator. */
const CODE = /^[!&*@(+-]*[A-Za-z_$][\w$]*(?:[([<{]|(?:\??\.|->|::)[A-Za-z_#(])|^[^\w!@#$%^&*+/-]/;
/** The part of that which a random password hardly ever resembles. */
const PLAIN_CODE = /^(?:[a-z_]{3,}|[A-Z][a-z]{3,}|[a-z]+(?:[A-Z][a-z]{2,})+)(?:[([]|\.[A-Za-z_.]{2,}(?:$|[([!]))/;
/** Words joined as programmers join them, perhaps with a number, as in `user_name`, `sha256Digest` or `Uint8Array`. */
const IDENTIFIER =
  /^[_$#@*&!-]*(?:[A-Za-z]+(?:[-_.:/]+[A-Za-z]+)+|[a-z]+(?:[A-Z]+[a-z]+)+|(?:[A-Z]+[a-z]+)+|[A-Z]+)[_?!]*$/;
/** Such as `rsa2048PrivateKey` or `oauth2_token`. */
const VARIABLE = /^(?!my)_?[a-z]\w*(?:Key|Token|Secret|Password|_key|_token|_secret|_password)\w*$/;
const TYPE = /^(?:u?int|float|base|sha|utf|big(?:u?int))\d{1,3}[A-Za-z]*$/i;
const CONSTANT = /^[A-Z]+(?:_[A-Z]+)+$/;
/** People praise their passwords, and never their variables. */
const BOAST = /^(?:my|a)?[-_]?(?:super|very|top|strong|secure|secret[-_]?pass)/i;
const PASSPHRASE = /^[a-z]{3,12}(?: [a-z]{3,12}){3,7}$/;
const SENTENCE_WORD = /\b(?:the|for|your|you|not|must|and|with|that|this|are|was|pass\w*|secret|token|key)\b/;

/** Generated keys change between letters, digits and cases far more often than names do. */
function looksGenerated(value: string): boolean {
  const runs = value.match(/\d+|[A-Z][a-z]+|[A-Z]+|[a-z]+/g)?.length ?? 0;
  return /^[\w+/=.:~-]+$/.test(value) && /\d[A-Za-z]/.test(value) && runs >= 6 && value.length / runs < 3.6;
}

/** A constant, a header's name or a translation key, such as `INVALID_GRANT` or `auth.resetPassword`. */
function isLabel(kind: NameKind, value: string): boolean {
  const echoesName = (kind === 'password' ? /pass/i : /secret|token|key/i).test(value);
  return CONSTANT.test(value) || (echoesName && IDENTIFIER.test(value) && !BOAST.test(value));
}

function isChosenSecret(kind: NameKind, value: string, writing: Writing): boolean {
  if (writing === 'literal') return !isLabel(kind, value);
  if (writing === 'setting') return !CONSTANT.test(value) && !PLAIN_CODE.test(value);
  if (CODE.test(value) || TYPE.test(value) || (VARIABLE.test(value) && !BOAST.test(value))) return false;
  // No variable has a hyphen, and few have one long lower-case word for a name.
  if (/^(?:[a-z]{8,}|[A-Za-z]+(?:-[A-Za-z]+){2,})$/.test(value)) return writing === 'line' && !isLabel(kind, value);
  if (IDENTIFIER.test(value)) return writing === 'line' && BOAST.test(value);
  return /[A-Za-z]/.test(value) ? /\d|[!@#$%^&*]./.test(value) : /^\d{6,}$/.test(value);
}

/** Whether the value given to a credential's name is a credential, rather than code, a label or a placeholder. */
export function isCredential(kind: NameKind, value: string, writing: Writing): boolean {
  if (value.length < (kind === 'password' ? 6 : 8) || REFERENCE.test(value)) return false;
  if (value.length >= 16 && looksGenerated(value) && !VARIABLE.test(value)) return true;
  if (kind === 'key' || PLACEHOLDER.test(value) || STAND_IN.test(value)) return false;
  if (/\s/.test(value)) return kind === 'password' && PASSPHRASE.test(value) && !SENTENCE_WORD.test(value);
  if (!/[A-Za-z0-9].*[A-Za-z0-9]/.test(value)) return false;
  if (kind === 'token' && !(/\d/.test(value) && /[A-Za-z]/.test(value))) return false;
  return isChosenSecret(kind, value, writing);
}

const TEST_CODE = /\b(?:expect|assert\w*|it|test|describe|t\.\w+|assert\.\w+)\(|\bdef test_|\bfunc Test/;
const TEST_CODE_REACH = 600;

/** Tests are full of passwords such as `peanuts` and `secret123`. A strong one counts there as anywhere else. */
export function isTestFixture(value: string, text: string, index: number): boolean {
  if (!/^[a-z]+(?:-[a-z\d]+)*\d{0,3}$/.test(value) || looksGenerated(value)) return false;
  return TEST_CODE.test(text.slice(Math.max(0, index - TEST_CODE_REACH), index + TEST_CODE_REACH));
}
