import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';

/** Where a file's lines are, and in which order to send them. A line is known by its place among those not blank. */
export interface LineIndex {
  offsets: Float64Array;
  lengths: Uint32Array;
  /** How many of a line's leading tokens another line has too. */
  sharedTokens: Uint32Array;
  /** Every line once: by model, and next to those that share its prefix. */
  order: Uint32Array;
  /** The models that are asked for, each with the length of its stretch of `order`. */
  models: [name: string, lines: number][];
}

export function saveIndex(path: string, { offsets, lengths, sharedTokens, order, models }: LineIndex): Promise<void> {
  const columns = [offsets, lengths, sharedTokens, order].map((column) =>
    Buffer.from(column.buffer, column.byteOffset, column.byteLength),
  );
  return writeWhole(path, Readable.from([...columns, Buffer.from(`\n${JSON.stringify(models)}`)]), 0o600);
}

export async function loadIndex(path: string): Promise<LineIndex | undefined> {
  const bytes = await readFile(path).catch(ifMissing(undefined));
  if (!bytes) return undefined;
  const models: LineIndex['models'] = JSON.parse(bytes.toString('utf8', bytes.lastIndexOf('\n')));
  const lines = models.reduce((sum, [, count]) => sum + count, 0);
  const { buffer, byteOffset } = bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes);
  const column = (nth: number): Uint32Array => new Uint32Array(buffer, byteOffset + lines * (8 + 4 * nth), lines);
  const offsets = new Float64Array(buffer, byteOffset, lines);
  return { offsets, lengths: column(0), sharedTokens: column(1), order: column(2), models };
}
