import { isCollection, isMap, isNode, type Node, type YAMLMap, type YAMLSeq } from 'yaml';

/** A line of its own that is a comment, or is blank. */
interface Line {
  column: number;
  text: string;
}

const textOf = (lines: readonly Line[]): string => lines.map(({ text }) => text).join('\n');

/** The lines that the parser made a collection's closing comment. Blank ones belong to the comment that follows. */
function closingLines({ comment, range }: YAMLMap | YAMLSeq, source: string): Line[] {
  if (!comment || !range) return [];
  const columns = [...source.slice(range[0], range[2]).matchAll(/^ *(?=#)/gm)].map(([indent]) => indent.length);
  const lines: Line[] = [];
  for (const text of comment.split('\n').reverse()) {
    lines.unshift({ text, column: (text === '' ? lines[0]?.column : columns.pop()) ?? Infinity });
  }
  return lines;
}

/** Returns the lines at a node's end that stand further left than the node, and takes them from it. */
function lift(node: unknown, source: string, isRoot: boolean): Line[] {
  if (!isCollection(node) || node.flow || !node.range) return [];
  let carried: Line[] = [];
  for (const item of node.items as unknown[]) {
    const [head, body] = isMap(node) ? [Object(item).key, Object(item).value] : [item, item];
    if (carried.length > 0 && isNode(head)) {
      head.spaceBefore = carried[0]?.text === '';
      head.commentBefore = [textOf(carried).replace(/^\n+/, ''), head.commentBefore].filter(Boolean).join('\n');
    }
    carried = lift(body, source, false);
  }
  const lines = [...carried, ...closingLines(node, source)];
  const own = node.range[0] - source.lastIndexOf('\n', node.range[0] - 1) - 1;
  const at = isRoot ? -1 : lines.findIndex(({ column }) => column < own);
  const lifted = at < 0 ? [] : lines.splice(at);
  node.comment = textOf(lines) || undefined;
  return lifted;
}

/**
 * The parser gives a whole run of comments to the block in which it starts. Those of an outer block would then be
 * printed too far in, and be deleted with a field that they do not belong to.
 */
export function placeComments(root: Node | null, source: string): void {
  lift(root, source, true);
}
