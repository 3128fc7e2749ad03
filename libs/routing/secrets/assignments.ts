import { isCredential, isEnvironmentName, NAME_ENDING, type NameKind, nameKind, type Writing } from './credential.ts';
import { type Detector, eachMatch, type Report } from './detector.ts';

const NAME = String.raw`(?:(?:api|access|secret|private) )?(?:(?<!\\)[\w.-]){0,40}${NAME_ENDING}`;
/** What may close a name: quotes, the bracket of `env["NAME"]`, Markdown's bold, alignment. */
const CLOSE = /[\\"'`*\]]{0,5}[ \t]{0,24}/.source;

/** `name: `, `name = `, `name := `, `name => ` and `name: str = `, but no comparison. */
const ASSIGNMENT = new RegExp(
  String.raw`[:=](?<=(${NAME})${CLOSE}.)(?:(?<=:)(?: ?&?(?:str|string) ?)?=|(?<==)>)?(?![:=])(?:\*\*(?= ))?[ \t]{0,24}`,
  'gi',
);

/** The name and value as two fields, as in a Kubernetes `env` list. */
const NAME_THEN_VALUE = new RegExp(String.raw`:(?<=(${NAME})[\\"',\sn]{2,40}value[\\"']{0,3}:) {0,4}`, 'gi');

/** A password given without an equals sign: in a sentence, a flag, SQL, XML, a Dockerfile or a .netrc file. */
const PHRASE =
  /password(?:(?: (?:for|to|of|on)(?: [\w.@'-]{1,40}){1,4}?)? (?:is|was):? | to |(?<=[ -]--?password|ENV \w{0,40}| login \S{1,64} password|(?:with|encrypted) password) |(?<=<\w{0,20}password)>(?=[^<\s]{1,128}<\/))|identified by /gi;

const QUOTED = /[bru]?\\{0,7}(["'`“‘])((?:(?!\\{0,7}(?:\1|[”’]))[^\n]){0,1024})/y;
/** It ends before the next pair of a query or a connection string. */
const BARE = /(?:(?![&;,][\w. -]{1,40}[=:]|<\/)[^\s"'`\\]){1,1024}/y;
const LINE_END = /[ \t]{0,8}(?:$|[\r\n]|\\[rn]| #)/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function bareWriting(text: string, lead: RegExpExecArray, end: number): Writing {
  const [separator, name = ''] = lead;
  if (isEnvironmentName(name) && /^(?:=|: +)$/.test(separator) && text[lead.index - 1] !== ' ') return 'setting';
  return name && matchAt(LINE_END, text, end) ? 'line' : 'inline';
}

/** Judges the value that follows `lead`, and returns where the search goes on. */
function readValue(text: string, lead: RegExpExecArray, kind: NameKind, report: Report): number {
  const start = lead.index + lead[0].length;
  const quoted = matchAt(QUOTED, text, start)?.[2];
  if (quoted !== undefined) {
    if (isCredential(kind, quoted, 'literal')) report(kind, quoted);
    return start;
  }
  const bare = matchAt(BARE, text, start)?.[0] ?? '';
  const value = bare.replace(/[,;.:?)\]}]{1,8}$/, '');
  if (isCredential(kind, value, bareWriting(text, lead, start + value.length))) report(kind, value);
  return start + value.length;
}

/** Values given to names such as `password`, `DB_PASSWORD` or `apiKey`. */
export const findAssignments: Detector = (text, report) => {
  for (const pattern of [ASSIGNMENT, NAME_THEN_VALUE, PHRASE]) {
    eachMatch(pattern, text, (lead) => {
      const kind = nameKind(lead[1] ?? 'password');
      if (kind) pattern.lastIndex = readValue(text, lead, kind, report);
    });
  }
};

/** The same for a pair that arrives parsed, such as one argument of a tool call. */
export function findInPair(name: string, value: string, report: Report): void {
  const kind = nameKind(name);
  if (kind && isCredential(kind, value.slice(0, 1024), 'literal')) report(kind, value);
}
