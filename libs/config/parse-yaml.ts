import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from 'yaml';
import type { z } from 'zod';
import type { FieldPath } from './issue.ts';
import type { FileReport } from './report.ts';
import { schemaFaults } from './schema-faults.ts';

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
const OTHER_SYNTAX_FAULT: Words = [
  'cannot be parsed',
  'check the indentation, quotes, commas and brackets here and just above',
];

/** The node at a path, and the offset of the nearest part of that path that the file has. */
function locate(document: Document, path: FieldPath): { node: unknown; offset?: number } {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const step of path) {
    let start: unknown;
    if (isMap(node)) {
      const pair = node.items.find(({ key }) => isScalar(key) && key.value === step);
      [start, node] = [pair?.key, pair?.value];
    } else {
      node = start = isSeq(node) ? node.items[Number(step)] : undefined;
    }
    if (isNode(start)) offset = start.range?.[0];
  }
  return { node, offset };
}

/** Makes a field with no value count as absent. Its name stays, so that `{daily_usd:2}` is still an unknown field. */
function clearNulls(value: unknown, path: FieldPath, report: FileReport): void {
  if (typeof value !== 'object' || value === null) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) clearNulls(item, [...path, index], report);
    return;
  }
  for (const [name, field] of Object.entries(value)) {
    if (name === '__proto__') report.error({ path: [...path, name], cause: 'a reserved name', fix: 'choose another' });
    else if (field !== null) clearNulls(field, [...path, name], report);
    else {
      Reflect.set(value, name, undefined);
      if (path.at(-1) === 'when' || path.at(-1) === 'budget') {
        report.warn({
          path: [...path, name],
          cause: 'has no value, so it does not apply',
          fix: 'give one or remove it',
        });
      }
    }
  }
}

/** Sibyl reads a scalar as the type that its field has: `name: 2024` is text, `yes` is true, `32_000` is a number. */
function reread(source: string, expected: string): unknown {
  if (expected === 'string') return source;
  if (expected === 'boolean' && /^(y|yes|on|n|no|off)$/i.test(source)) return /^(y|on)/i.test(source);
  if (expected === 'number' && /^\d+(_\d+)+$/.test(source)) return Number(source.replaceAll('_', ''));
  return undefined;
}

function rereadScalars(document: Document, data: unknown, issues: readonly z.core.$ZodIssue[]): void {
  for (const issue of issues) {
    const name = issue.path.at(-1);
    if (issue.code !== 'invalid_type' || name === undefined) continue;
    const { node } = locate(document, issue.path);
    if (!isScalar(node) || node.type !== 'PLAIN' || node.value === null) continue;
    const value = reread(node.source ?? '', issue.expected);
    const parent = issue.path.slice(0, -1).reduce((at, step) => Reflect.get(at, step), data as object);
    if (value !== undefined) Reflect.set(parent, name, value);
  }
}

interface SyntaxFault {
  words: Words;
  offset?: number;
}

/** Puts each anchor's node in the place of its aliases. The library would search the whole document for each one. */
function expandAliases(document: Document): SyntaxFault | undefined {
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

function syntaxFault(document: Document): SyntaxFault | undefined {
  // Later errors mostly follow from the first. An unknown tag is only a warning to the library, which drops the text.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  return error && { words: SYNTAX_FAULTS[error.code] ?? OTHER_SYNTAX_FAULT, offset: error.pos[0] };
}

/** Reads YAML, or the JSON that is a part of it. A file with no content counts as `empty`. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>, empty: object, report: FileReport): T | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, stringKeys: true, prettyErrors: false });
  const lineAt = (offset?: number): number | undefined =>
    offset === undefined ? undefined : lineCounter.linePos(offset).line;
  report.lineOf = (path) => lineAt(locate(document, path).offset);

  const refuse = ({ words: [cause, fix], offset }: SyntaxFault): undefined => {
    report.error({ path: [], cause, fix }, lineAt(offset));
  };

  const broken = syntaxFault(document) ?? expandAliases(document);
  if (broken) return refuse(broken);
  let data: unknown;
  try {
    data = document.toJS() ?? empty;
  } catch {
    return refuse({ words: ['a << merges something other than a map', 'point it at the anchor of a map'] });
  }
  clearNulls(data, [], report);
  if (report.errors.length > 0) return undefined;

  const first = schema.safeParse(data);
  if (first.success) return first.data;
  rereadScalars(document, data, first.error.issues);
  const second = schema.safeParse(data, { reportInput: true });
  for (const fault of schemaFaults(schema, second.error?.issues ?? [])) report.error(fault);
  return second.data;
}
