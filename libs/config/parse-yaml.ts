import { type Document, isMap, isNode, isScalar, isSeq } from 'yaml';
import type { z } from 'zod';
import type { FieldPath } from './issue.ts';
import type { FileReport } from './report.ts';
import { schemaFaults } from './schema-faults.ts';
import { yamlDocument } from './yaml-document.ts';
import { expandAliases, type SyntaxFault, syntaxFault } from './yaml-syntax.ts';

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

/** Reads YAML, or the JSON that is a part of it. A file with no content counts as `empty`. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>, empty: object, report: FileReport): T | undefined {
  // The library takes a lone CR for text, so a file that opens with a comment would be one long comment.
  const source = text.replace(/\r\n?/g, '\n');
  const { document, lineCounter } = yamlDocument(source);
  const lineAt = (offset?: number): number | undefined =>
    offset === undefined ? undefined : lineCounter.linePos(offset).line;
  report.lineOf = (path) => lineAt(locate(document, path).offset);

  const refuse = ({ words: [cause, fix], offset }: SyntaxFault): undefined => {
    report.error({ path: [], cause, fix }, lineAt(offset));
  };

  const broken = syntaxFault(document, source) ?? expandAliases(document);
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
