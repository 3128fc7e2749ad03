import { isDeepStrictEqual } from 'node:util';
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  Pair,
  parseDocument,
  stringify,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { yamlDocument } from '../config/yaml-document.ts';
import { type Fields, isFields } from './merge-patch.ts';
import { placeComments } from './place-comments.ts';

const PRINTING = { lineWidth: 0, aliasDuplicateObjects: false };

const normalised = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

/** The data of a YAML or JSON text, as it is written there. Null if it has none. Throws if it cannot be parsed. */
export function readYaml(text: string): unknown {
  const { document } = yamlDocument(normalised(text));
  if (document.errors[0]) throw document.errors[0];
  return document.toJS({ maxAliasCount: 100_000 });
}

/** Every scalar stays the text that it is, so that `007` or a hash of digits is not printed back as a number. */
const parseAsText = (text: string): Document => parseDocument(text, { schema: 'failsafe' });

const nodeOf = (value: unknown): Node => parseAsText(stringify(value, PRINTING)).contents as Node;

function replaced(old: unknown, value: unknown): Node {
  const node = nodeOf(value);
  if (!isNode(old)) return node;
  const { comment, commentBefore, spaceBefore } = old;
  // A block prints its comment after its last line, far from the name that it stood beside.
  if (isCollection(node) && !node.flow) {
    return Object.assign(node, { commentBefore: [commentBefore, comment].filter(Boolean).join('\n'), spaceBefore });
  }
  return Object.assign(node, { comment, commentBefore, spaceBefore });
}

function reviseMap(map: YAMLMap, before: Fields, after: Fields): void {
  const nameOf = ({ key }: Pair): string => String(isScalar(key) ? key.value : key);
  // A field that a merge brings in can only be removed with the merge.
  const keepsMerge = Object.keys(before).every((name) => Object.hasOwn(after, name));
  map.items = map.items.filter((pair) => (nameOf(pair) === '<<' ? keepsMerge : Object.hasOwn(after, nameOf(pair))));
  const pairs = new Map(map.items.map((pair) => [nameOf(pair), pair]));
  for (const [name, value] of Object.entries(after)) {
    const pair = pairs.get(name);
    if (pair) pair.value = revised(pair.value, before[name], value);
    else if (!keepsMerge || !isDeepStrictEqual(before[name], value)) {
      map.items.push(new Pair(nodeOf(name), nodeOf(value)));
    }
  }
}

/** An item keeps its comments wherever it moves, and is known by its name or id. */
function reviseList(list: YAMLSeq, before: unknown[], after: unknown[]): void {
  const identity = (item: unknown): string => JSON.stringify(isFields(item) ? (item.name ?? item.id ?? item) : item);
  // The parser gives the first item's comment to the list.
  const [first] = list.items;
  if (isNode(first) && list.commentBefore) [first.commentBefore, list.commentBefore] = [list.commentBefore, undefined];
  const unused = new Map(before.map((item, index) => [identity(item), index]));
  list.items = after.map((item) => {
    const index = unused.get(identity(item));
    unused.delete(identity(item));
    return index === undefined ? nodeOf(item) : revised(list.items[index], before[index], item);
  });
}

function revised(node: unknown, before: unknown, after: unknown): unknown {
  if (isNode(node) && isDeepStrictEqual(before, after)) return node;
  if (isCollection(node) && node.items.length === 0) return replaced(node, after);
  if (isMap(node) && isFields(before) && isFields(after)) reviseMap(node, before, after);
  else if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) reviseList(node, before, after);
  else return replaced(node, after);
  return node;
}

function inlineAliases(document: Document): void {
  visit(document, {
    Alias: (_, alias) => {
      const copy = alias.resolve(document)?.clone() as Node;
      return Object.assign(copy, { anchor: undefined, comment: alias.comment, commentBefore: alias.commentBefore });
    },
  });
}

/** The library has one setting for `{ a: 1 }` and `[a]` alike, and files mix the two. */
function keepPadding(document: Document, source: string): void {
  visit(document, {
    Collection: (_, node) => {
      if (!node.flow || !node.range) return;
      const flowCollectionPadding = source[node.range[0] + 1] === ' ' ? ' ' : '';
      const print = node.toString.bind(node);
      node.toString = (context, ...rest) => print(context && { ...context, flowCollectionPadding }, ...rest);
    },
  });
}

function print(source: string, before: unknown, after: unknown, prepare?: (document: Document) => void): string {
  const document = parseAsText(source);
  placeComments(document.contents, source);
  prepare?.(document);
  keepPadding(document, source);
  document.contents = revised(document.contents, before, after) as Node;
  return document.toString({ ...PRINTING, indentSeq: !/^- /m.test(source), verifyAliasOrder: false });
}

function holds(text: string, data: unknown): boolean {
  try {
    return isDeepStrictEqual(readYaml(text), data);
  } catch {
    return false;
  }
}

/** A text that holds `data` in the place of `before`, with the comments, order and quoting of all that is unchanged. */
export function rewriteYaml(text: string, before: unknown, data: unknown): string {
  const source = normalised(text);
  const after: unknown = JSON.parse(JSON.stringify(data));
  const kept = print(source, before, after);
  // A change under an anchor would reach everything that points at it.
  const printed = !source.includes('&') || holds(kept, after) ? kept : print(source, before, after, inlineAliases);
  return text.includes('\r\n') ? printed.replaceAll('\n', '\r\n') : printed;
}
