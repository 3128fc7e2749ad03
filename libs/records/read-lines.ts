import type { FileHandle } from 'node:fs/promises';

export const NEWLINE = 0x0a;
const BLOCK_BYTES = 2 ** 20;

/** Whole lines, and where in their file they start. */
export interface Block {
  start: number;
  bytes: Buffer;
}

async function readRange(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
  return buffer.subarray(0, bytesRead);
}

/** From `start` on. Only whole lines count: the last may still be on its way. */
export async function* blocksFrom(file: FileHandle, from: number): AsyncGenerator<Block> {
  const { size } = await file.stat();
  for (let start = from; start < size; ) {
    const bytes = await readRange(file, start, Math.min(size, start + BLOCK_BYTES));
    // No record fills a block, but the zeros that a power cut leaves can.
    const whole = bytes.lastIndexOf(NEWLINE) + 1 || (bytes.length === BLOCK_BYTES ? BLOCK_BYTES : 0);
    if (whole === 0) return;
    yield { start, bytes: bytes.subarray(0, whole) };
    start += whole;
  }
}

/** The same, from `before` back to the start of the file. */
export async function* blocksBefore(file: FileHandle, before: number): AsyncGenerator<Block> {
  for (let end = Math.min(before, (await file.stat()).size); end > 0; ) {
    const from = Math.max(0, end - BLOCK_BYTES);
    const bytes = await readRange(file, from, end);
    const skipped = from === 0 ? 0 : bytes.subarray(0, -1).indexOf(NEWLINE) + 1;
    end = from + skipped;
    yield { start: end, bytes: bytes.subarray(skipped, bytes.lastIndexOf(NEWLINE) + 1) };
  }
}

/** Each line with its offset in the file. */
export function* linesOf({ start, bytes }: Block): Generator<[line: string, offset: number]> {
  for (let at = 0, end = bytes.indexOf(NEWLINE); end >= 0; at = end + 1, end = bytes.indexOf(NEWLINE, at)) {
    yield [bytes.toString('utf8', at, end), start + at];
  }
}

/** Undefined for a line that a full disk or a power cut tore. */
export function parseRecord<T>(line: string): T | undefined {
  try {
    return line.startsWith('{') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
