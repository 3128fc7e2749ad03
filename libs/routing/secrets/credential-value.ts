import type { NameKind } from './credential-name.ts';

/**
 * How a value is written, which says whether it can be code:
 * - `literal`: in quotes, or in a JSON string.
 * - `setting`: bare where bare means literal, as in `DB_PASSWORD=…` or a URL.
 * - `line`: bare and last on its line, as in YAML or an INI file. It may also be a variable or a type.
 * - `inline`: bare amid code or prose.
 */
export type Writing = 'literal' | 'setting' | 'line' | 'inline';

/** A template, a variable, a path, an address or a pattern: not the secret itself. */
const REFERENCE =
  /^(?:\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$[A-Za-z]+$|\$env:|%\w+%$|%[sdvq(]|[<[{].*[>\]}]$|[.~]{0,2}\/[a-z.]+(?:\/|$)|[a-z+]+:\/\/|[au]rn:|\/\^|\d+(?:\.\d+){3,}$|-?0x[\dA-Fa-f]{1,8}$|os\.environ)|[$#]\{|\$\(|\{\{|\{[a-z_.]*\}/;
const MASKED = /^<[\w -]+$|[-_ ]here$|placeholder|redacted|xxx|\*\*\*|\.\.\.|…|•/i;
const PLACEHOLDER =
  /^(?:your|my[-_ ]|the[-_ ]|some[-_ ]|insert|enter[-_ ]|replace|change[-_]?(?:me|this)$|dummy|fake|mock|sample|example)/i;
/** Words that stand where a password would, in types, schemas, labels and documentation. */
const STAND_IN =
  /^(?:(?:new|old|current|confirm|user|db|no|a|my|test)?[-_ ]?(?:p(?:a|@|%40)ss(?:word|wd|phrase)?|credential|secret|token|(?:api[-_]?)?key)s?|string|number|boolean|object|unknown|undefined|required|optional|hidden|masked|default|(?:dis|en)abled|missing|invalid|incorrect|expired|nullptr|varchar|bearer|include|inherit)[:.!?]?$/i;
/** A call, an index, a generic type, a member or an operator. */
const CODE = /^[!&*@(+-]*[A-Za-z_$][\w$]*(?:[([<{]|\)\(|(?:\??\.|->|::)[A-Za-z_#(])|^[^\w!@#$%^&*+/-]/;
/** The part of that which a random password hardly ever resembles. */
const PLAIN_CODE = /^(?:[a-z_]{3,}|[A-Z][a-z]{3,}|[a-z]+(?:[A-Z][a-z]{2,})+)(?:[([]|\.[A-Za-z_.]{2,}(?:$|[([!]))/;
/** Words joined as programmers join them, as in `user_name` or `userName`. */
const IDENTIFIER =
  /^[_$#@*&!-]*(?:[A-Za-z]+(?:[-_.:/]+[A-Za-z]+)+|[a-z]+(?:[A-Z]+[a-z]+)+|(?:[A-Z]+[a-z]+)+|[A-Z]+)[_?!]*$/;
/** Such as `rsa2048PrivateKey` or `oauth2_token`. */
const VARIABLE = /^(?![Mm]y)(?:\w+(?:Key|Token|_key|_token)|_?[a-z]\w*(?:Secret|Password|_secret|_password))\w*$/;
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

/** A password manager's output. It may hold brackets and dots, or no digit, but it has no words. */
function looksScrambled(value: string): boolean {
  const runs = value.match(/\d+|[A-Z]?[a-z]+|[A-Z]+|[^A-Za-z\d]+/g)?.length ?? 0;
  return value.length >= 12 && /[a-z]/.test(value) && /[A-Z]/.test(value) && value.length / runs < 2.5;
}

/** A constant, a header's name or a translation key, such as `INVALID_GRANT` or `auth.resetPassword`. */
function isLabel(kind: NameKind, value: string): boolean {
  const echoesName = (kind === 'password' ? /pass/i : /secret|token|key/i).test(value);
  return CONSTANT.test(value) || (echoesName && IDENTIFIER.test(value) && !BOAST.test(value));
}

function isChosenSecret(kind: NameKind, value: string, writing: Writing): boolean {
  if (writing === 'literal') return !isLabel(kind, value);
  // Minified code has no words either, but it does not end a line.
  if ((writing !== 'inline' || /^\w+$/.test(value)) && looksScrambled(value)) return true;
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
  if (kind === 'key' || MASKED.test(value) || STAND_IN.test(value)) return false;
  if (PLACEHOLDER.test(value) && !(kind === 'password' && /[\d!#@]/.test(value))) return false;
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
