import { createReadStream } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import type { BatchFolder } from './folder.ts';
import { type ReadAt, readerOf, readSpans } from './spans.ts';
import { splitLines } from './split-lines.ts';
import { addCount, type Count, noTotals } from './totals.ts';

const TAB = 0x09;
const CHECKSUM_CHARS = 8;
/** The parts are addressed as if they lay this far apart in one file. */
const PART_STRIDE = 2 ** 40;
const [NONE, UNSYNCED, SUCCEEDED, FAILED] = [0, 1, 2, 3];

interface Entry {
  line: number;
  count: Count;
  bytes: Buffer;
}

const checksumOf = (record: Buffer): string =>
  crc32(record.subarray(CHECKSUM_CHARS)).toString(16).padStart(CHECKSUM_CHARS, '0');

/**
 * The first result of each line. A record is a checksum, `[line, count]`, a tab and the result's own line. Each holder
 * of the lease writes a part of its own, so one that has lost it without knowing harms nothing.
 */
export class ResultLog {
  /** Of what is on disk. */
  readonly totals = noTotals();
  readonly #path: string;
  readonly #parts: FileHandle[] = [];
  readonly #marks: Uint8Array;
  readonly #offsets: Float64Array;
  readonly #lengths: Uint32Array;
  readonly #unsynced: Entry[] = [];
  #own: FileHandle | undefined;
  #ownBytes = 0;

  private constructor(path: string, lines: number) {
    this.#path = path;
    this.#marks = new Uint8Array(lines);
    this.#offsets = new Float64Array(lines);
    this.#lengths = new Uint32Array(lines);
  }

  static async open(folder: BatchFolder, leaseNumber: number, lines: number): Promise<ResultLog> {
    const log = new ResultLog(folder.path(`results.${leaseNumber}`), lines);
    for (const part of await folder.numbered('results')) await log.#replay(folder.path(`results.${part}`));
    return log;
  }

  get unsynced(): number {
    return this.#unsynced.length;
  }

  has(line: number): boolean {
    return this.#marks[line] !== NONE;
  }

  succeeded(line: number): boolean {
    return this.#marks[line] === SUCCEEDED;
  }

  bytesOf(line: number): number {
    return this.#lengths[line] as number;
  }

  add(line: number, { text, count }: { text: string; count: Count }): void {
    if (this.has(line)) return;
    this.#marks[line] = UNSYNCED;
    const bytes = Buffer.from(`00000000${JSON.stringify([line, count])}\t${text}\n`);
    bytes.write(checksumOf(bytes.subarray(0, -1)));
    this.#unsynced.push({ line, count, bytes });
  }

  /** Writes what has been added. After a failure, the next call writes over whatever this one left. One at a time. */
  async sync(): Promise<void> {
    const entries = this.#unsynced.slice();
    if (entries.length === 0) return;
    if (!this.#own) {
      this.#own = await open(this.#path, 'wx+', 0o600);
      this.#parts.push(this.#own);
    }
    const bytes = Buffer.concat(entries.map((entry) => entry.bytes));
    for (let at = 0; at < bytes.length; ) {
      at += (await this.#own.write(bytes, at, bytes.length - at, this.#ownBytes + at)).bytesWritten;
    }
    await this.#own.datasync();
    for (const entry of this.#unsynced.splice(0, entries.length)) {
      this.#note(entry.line, entry.count, this.#ownBytes, entry.bytes.subarray(0, -1));
      this.#ownBytes += entry.bytes.length;
    }
  }

  /** The results of lines that are on disk, each without its line feed. */
  read(lines: readonly number[]): Promise<Buffer[]> {
    const read: ReadAt = (offset, length) =>
      readerOf(this.#parts[Math.floor(offset / PART_STRIDE)] as FileHandle)(offset % PART_STRIDE, length);
    const spans = lines.map((line) => ({ offset: this.#offsets[line] as number, length: this.bytesOf(line) }));
    return readSpans(read, spans);
  }

  async close(): Promise<void> {
    await Promise.all(this.#parts.splice(0).map((part) => part.close()));
  }

  /** A record that a crash tore fails its checksum, and its line is sent again. */
  async #replay(path: string): Promise<void> {
    this.#parts.push(await open(path));
    for await (const records of splitLines(createReadStream(path, { highWaterMark: 2 ** 20 }))) {
      for (const { offset, bytes } of records) {
        if (bytes.toString('latin1', 0, CHECKSUM_CHARS) !== checksumOf(bytes)) continue;
        const [line, count]: [number, Count] = JSON.parse(bytes.toString('utf8', CHECKSUM_CHARS, bytes.indexOf(TAB)));
        if (!this.has(line)) this.#note(line, count, offset, bytes);
      }
    }
  }

  /** The record is at `offset` in the last part. */
  #note(line: number, count: Count, offset: number, record: Buffer): void {
    const start = record.indexOf(TAB) + 1;
    this.#marks[line] = count[0] === 'succeeded' ? SUCCEEDED : FAILED;
    this.#offsets[line] = (this.#parts.length - 1) * PART_STRIDE + offset + start;
    this.#lengths[line] = record.length - start;
    addCount(this.totals, count);
  }
}
