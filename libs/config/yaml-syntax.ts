import { type Document, type ErrorCode, isAlias, type Node, visit } from 'yaml';

/** Both count with aliases expanded. A map's value has two ancestors for each level. */
const MAX_VALUES = 1_000_000;
const MAX_ANCESTORS = 32;

type Words = readonly [cause: string, fix: string];

const TOO_BIG: Words = ['too many values, or nested too deeply', 'look for anchors that repeat or contain themselves'];
const QUOTE_IT = 'put the value in quotes';

/** The library's own messages quote the file, which may hold a key. */
const SYNTAX_FAULTS: Partial<Record<ErrorCode, Words>> = {
  TAB_AS_INDENT: ['a tab is used to indent', 'indent with spaces'],
  DUPLICATE_KEY: ['this name appears twice in one map', 'keep one; in a list, start each item with a dash'],
  RESOURCE_EXHAUSTION: TOO_BIG,
  MULTIPLE_DOCS: ['the file holds a second document', 'remove the --- line'],
  BAD_INDENT: ['wrong indentation, or a bracket left open', 'line it up with its neighbours and close each bracket'],
  BAD_ALIAS: ['a value starts with * or &', QUOTE_IT],
  BAD_SCALAR_START: ['a value starts with a reserved character', QUOTE_IT],
  TAG_RESOLVE_FAILED: ['a value starts with !', QUOTE_IT],
  BAD_DQ_ESCAPE: ['a backslash starts no valid escape', 'double the backslash, or use single quotes'],
  BLOCK_AS_IMPLICIT_KEY: [
    'a value holds a colon, or the next line is indented too far',
    'quote the value or line up the fields',
  ],
  MULTILINE_IMPLICIT_KEY: ['a field lacks its colon', 'write "name: value", with a space after the colon'],
};
/** What a line that fails to parse may have brought along from a web page or a chat. */
const PASTED_FAULTS: readonly [RegExp, Words][] = [
  [/\u00a0/, ['the line holds a no-break space', 'type its spaces again']],
  [/^```/, ['a Markdown code fence', 'remove the ``` lines']],
  [/^\s*\/[/*]/, ['a comment that starts with a slash', 'remove it']],
];
const OTHER_SYNTAX_FAULT: Words = [
  'cannot be parsed',
  'check the indentation, quotes, commas and brackets here and just above',
];

export interface SyntaxFault {
  words: Words;
  offset?: number;
}

/** Puts each anchor's node in the place of its aliases. The library would search the whole document for each one. */
export function expandAliases(document: Document): SyntaxFault | undefined {
  const anchors = new Map<string, Node>();
  let values = 0;
  let fault: SyntaxFault | undefined;
  visit(document, {
    Node: (_, node, ancestors) => {
      const offset = node.range?.[0] ?? 0;
      if (++values > MAX_VALUES || ancestors.length > MAX_ANCESTORS) fault = { words: TOO_BIG, offset };
      else if (isAlias(node)) {
        if (anchors.has(node.source)) return anchors.get(node.source);
        fault = { words: ['a value starts with * but names no anchor', QUOTE_IT], offset };
      } else if (node.anchor && offset >= (anchors.get(node.anchor)?.range?.[0] ?? 0)) anchors.set(node.anchor, node);
      return fault && visit.BREAK;
    },
  });
  return fault;
}

export function syntaxFault(document: Document, source: string): SyntaxFault | undefined {
  // Later errors mostly follow from the first. An unknown tag is only a warning to the library, which drops the text.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (!error) return undefined;
  const [offset] = error.pos;
  const [line = ''] = source.slice(source.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  const pasted = PASTED_FAULTS.find(([pattern]) => pattern.test(line))?.[1];
  return { words: pasted ?? SYNTAX_FAULTS[error.code] ?? OTHER_SYNTAX_FAULT, offset };
}
