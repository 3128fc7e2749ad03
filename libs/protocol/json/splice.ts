import { type Member, members } from './scan.ts';

/** New top-level values as JSON text, by field. `undefined` removes the field. */
export type Edits<Text = string> = Map<string, Text | undefined>;

/** New text, or a range of the old. */
type Part<Text = string> = string | Text | [start: number, end?: number];

const SPACE = 0x20;

function editedFields<Text>(
  fields: readonly Member[],
  edits: Edits<Text>,
  codeAt: (at: number) => number,
): Part<Text>[] {
  const pending = new Map(edits);
  const parts: Part<Text>[] = [];
  for (const { key, start, valueStart, end } of fields) {
    const value = edits.get(key);
    if (!pending.delete(key)) parts.push(',', [start, end]);
    else if (value !== undefined) {
      let [from, to] = [valueStart, end];
      while (codeAt(from) <= SPACE) from++;
      while (codeAt(to - 1) <= SPACE) to--;
      parts.push(',', [start, from], value, [to, end]);
    }
  }
  for (const [key, value] of pending) if (value !== undefined) parts.push(',', `${JSON.stringify(key)}:`, value);
  return parts.slice(1);
}

/** A JSON object's text with some fields replaced, removed or appended, and every other character as it was. */
export function splice(text: string, edits: Edits): string {
  const fields = members(text);
  const open = text.indexOf('{') + 1;
  const middle = editedFields(fields, edits, (at) => text.charCodeAt(at));
  const parts: Part[] = [[0, open], ...middle, [fields.at(-1)?.end ?? open]];
  return parts.map((part) => (typeof part === 'string' ? part : text.slice(...part))).join('');
}

/** The same for a body whose fields are known, without decoding it. It leaves out a byte order mark. */
export function spliceBytes(body: Buffer, fields: readonly Member[], edits: Edits<string | Buffer>): Buffer {
  const first = body[0] === 0xef ? 3 : 0;
  if (edits.size === 0) return body.subarray(first);
  const open = body.indexOf(0x7b) + 1;
  const middle = editedFields(fields, edits, (at) => body[at] as number);
  const parts: Part<Buffer>[] = [[first, open], ...middle, [fields.at(-1)?.end ?? open]];
  const sizeOf = (part: Part<Buffer>): number =>
    Array.isArray(part) ? (part[1] ?? body.length) - part[0] : Buffer.byteLength(part);
  const spliced = Buffer.allocUnsafe(parts.reduce((size, part) => size + sizeOf(part), 0));
  let at = 0;
  for (const part of parts) {
    if (Array.isArray(part)) at += body.copy(spliced, at, ...part);
    else at += typeof part === 'string' ? spliced.write(part, at) : part.copy(spliced, at);
  }
  return spliced;
}
