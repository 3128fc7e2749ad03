import { isEnvironmentName, NAME_ENDING, type NameKind, nameKind } from './credential-name.ts';
import { isCredential, isTestFixture, type Writing } from './credential-value.ts';
import { type Detector, eachMatch, type Report } from './detector.ts';

const NAME = String.raw`(?:(?:api|access|secret|private) )?(?:(?<!\\)[\w.-]){0,40}${NAME_ENDING}`;
/** What may close a name: quotes, the bracket of `env["NAME"]`, Markdown's bold, alignment. */
const CLOSE = /[\\"'`*\]]{0,5}[ \t]{0,24}/.source;

/** The name and the value may be two fields, as in a Kubernetes `env` list or an XML setting. */
const VALUE_FIELD = /[\\"',\sn]{1,40}value[\\"']{0,3}/.source;

/** `name: `, `name = `, `name := `, `name => ` and `name: str = `, but no comparison. */
const ASSIGNMENT = new RegExp(
  `[:=](?<=(${NAME})(?:${CLOSE}|${VALUE_FIELD}).)` +
    /(?:(?<=:)(?: ?&?(?:str|string) ?)?=|(?<==)>)?(?![:=])(?:\*\*(?= ))?[ \t]{0,24}/.source,
  'gi',
);

/** A password given without an equals sign. */
const PHRASE = new RegExp(
  `password(?:${[
    /(?: (?:for|to|of|on)(?: [\w.@'-]{1,40}){1,4}?)?(?: (?:is|was):?|(?<!password):| to) /, // in a sentence
    /(?<=(?:^|\s)--?password|ENV \w{0,40}|login \S{1,64}\spassword|(?:with|encrypted) password) /, // in a command
    /(?<=<\w{0,20}password)>(?=[^<\s]{1,128}<\/)/, // XML
  ]
    .map((pattern) => pattern.source)
    .join('|')})`,
  'gi',
);
const SQL_PASSWORD = /identified by (?=')/gi;

/** The public token of an image such as a README's badge, part of `arn:…:secret:db`, or a test runner's verdict. */
const LOOKALIKE = /(?<=\.(?:svg|png|jpg|gif)\?[\w=&-]{0,64})|(?<=[:*\d]:[A-Za-z]{1,40}["']?|\bPASS):/y;

const QUOTED = /[bru]?\\{0,7}(["'`“‘])((?:(?!\\{0,7}(?:\1|[”’]))[^\n]){0,1024})/y;
/** It ends before the next pair of a query or a connection string. */
const BARE = /(?:(?![&;,][\w. -]{1,40}[=:]|<\/)[^\s"'`\\]){1,1024}/y;
const LINE_END = /[ \t]{0,8}(?:$|[\r\n]|\\{1,4}[rn]| #)/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function bareWriting(text: string, lead: RegExpExecArray, end: number): Writing {
  const [separator, name = ''] = lead;
  const endsLine = matchAt(LINE_END, text, end) !== null;
  const isTight = separator === '=' ? text[lead.index - 1] !== ' ' : endsLine && /^: +$/.test(separator);
  if (isTight && isEnvironmentName(name)) return 'setting';
  return name && endsLine ? 'line' : 'inline';
}

/** Judges the value that follows `lead`, and returns where the search goes on. */
function readValue(text: string, lead: RegExpExecArray, kind: NameKind, report: Report): number {
  const start = lead.index + lead[0].length;
  const quoted = matchAt(QUOTED, text, start)?.[2];
  if (quoted !== undefined) {
    if (isCredential(kind, quoted, 'literal') && !isTestFixture(quoted, text, start)) report(kind, quoted);
    return start;
  }
  const bare = matchAt(BARE, text, start)?.[0] ?? '';
  const value = bare.replace(/[,;.:?)\]}]{1,8}$/, '');
  if (isCredential(kind, value, bareWriting(text, lead, start + value.length))) report(kind, value);
  return start + value.length;
}

/** Values given to names such as `password`, `DB_PASSWORD` or `apiKey`. */
export const findAssignments: Detector = (text, report) => {
  for (const pattern of [ASSIGNMENT, PHRASE, SQL_PASSWORD]) {
    eachMatch(pattern, text, (lead) => {
      const kind = nameKind(lead[1] ?? 'password');
      if (!kind || (kind !== 'password' && matchAt(LOOKALIKE, text, lead.index))) return;
      pattern.lastIndex = readValue(text, lead, kind, report);
    });
  }
};

/** The same for a pair that arrives parsed, such as one argument of a tool call. */
export function findInPair(name: string, value: string, report: Report): void {
  const kind = nameKind(name);
  if (kind && isCredential(kind, value.slice(0, 1024), 'literal')) report(kind, value);
}
