import type { FileHandle } from 'node:fs/promises';
import type { Span } from './split-lines.ts';

/** Reading past a gap of this size costs less than a second read. */
const MAX_GAP_BYTES = 4096;
const GROUP = { spans: 2048, bytes: 4 * 2 ** 20 };

export type ReadAt = (offset: number, length: number) => Promise<Buffer>;

export function readerOf(file: FileHandle): ReadAt {
  return async (offset, length) => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
    if (bytesRead < length) throw new Error('a file of the batch is shorter than it was');
    return buffer;
  };
}

/** The bytes of each span, in the order given. Spans that lie close together share a read. */
export async function readSpans(read: ReadAt, spans: readonly Span[]): Promise<Buffer[]> {
  const runs: { start: number; end: number; members: [number, Span][] }[] = [];
  for (const member of [...spans.entries()].sort(([, a], [, b]) => a.offset - b.offset)) {
    const [, { offset, length }] = member;
    const run = runs.at(-1);
    if (run && offset - run.end <= MAX_GAP_BYTES) {
      run.end = Math.max(run.end, offset + length);
      run.members.push(member);
    } else runs.push({ start: offset, end: offset + length, members: [member] });
  }
  const found = new Array<Buffer>(spans.length);
  await Promise.all(
    runs.map(async ({ start, end, members }) => {
      const bytes = await read(start, end - start);
      for (const [at, { offset, length }] of members)
        found[at] = bytes.subarray(offset - start, offset - start + length);
    }),
  );
  return found;
}

/** Divides items into groups that are small enough to hold in memory. */
export function* inGroups<T>(items: Iterable<T>, bytesOf: (item: T) => number): Generator<T[]> {
  let group: T[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += bytesOf(item);
    if (group.push(item) < GROUP.spans && bytes < GROUP.bytes) continue;
    yield group;
    group = [];
    bytes = 0;
  }
  if (group.length > 0) yield group;
}
