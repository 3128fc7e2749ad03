import { open, readFile, rm, stat } from 'node:fs/promises';
import { crc32, gunzipSync, gzipSync } from 'node:zlib';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import type { Decision } from '../records/decision-log.ts';
import { type Block, blocksFrom, linesOf, parseRecord } from '../records/read-lines.ts';
import { archivedSegments } from './segments.ts';
import { termsOf } from './terms.ts';

const EXTENSIONS = ['.index.json', '.jsonl.gz', '.jsonl'];

/** One block, which is one gzip member: `zcat` reads them all as one file, and a search reads only those it needs. */
interface IndexEntry {
  /** In the segment's own bytes. */
  start: number;
  /** In the compressed file. */
  at: number;
  length: number;
  firstMs: number;
  lastMs: number;
  /** The CRC-32 of each term that some line has, as base64. */
  terms: string;
}

export interface Wanted {
  terms: readonly string[];
  sinceMs: number;
  untilMs: number;
}

function hashed(terms: Iterable<string>): Buffer {
  const hashes = [...terms].map((term) => crc32(term));
  const bytes = Buffer.alloc(hashes.length * 4);
  for (const [index, value] of hashes.entries()) bytes.writeUInt32LE(value, index * 4);
  return bytes;
}

function summarise(block: Block): Pick<IndexEntry, 'firstMs' | 'lastMs' | 'terms'> {
  const terms = new Set<string>();
  let [firstMs, lastMs] = [Number.MAX_SAFE_INTEGER, 0];
  for (const [line] of linesOf(block)) {
    const decision = parseRecord<Decision>(line);
    if (!decision) continue;
    for (const term of termsOf(decision)) terms.add(term);
    const timeMs = Date.parse(decision.time);
    if (timeMs < firstMs) firstMs = timeMs;
    if (timeMs > lastMs) lastMs = timeMs;
  }
  return { firstMs, lastMs, terms: hashed(terms).toString('base64') };
}

/** Compresses an archived segment. The plain file goes last, so a crash only means doing this again. */
export async function seal(stem: string): Promise<void> {
  const file = await open(`${stem}.jsonl`).catch(ifMissing(undefined));
  if (!file) return;
  const index: IndexEntry[] = [];
  async function* members(blocks: AsyncIterable<Block>): AsyncGenerator<Buffer> {
    let at = 0;
    for await (const block of blocks) {
      const member = gzipSync(block.bytes, { level: 1 });
      index.push({ start: block.start, at, length: member.length, ...summarise(block) });
      at += member.length;
      yield member;
    }
  }
  await writeWhole(`${stem}.jsonl.gz`, members(blocksFrom(file, 0)), 0o600).finally(() => file.close());
  await writeWhole(`${stem}.index.json`, JSON.stringify(index), 0o600);
  await rm(`${stem}.jsonl`, { force: true });
}

/** The blocks of a compressed segment that start before an offset and may hold what is wanted, newest first. */
export async function* sealedBlocks(stem: string, before: number, wanted: Wanted): AsyncGenerator<Block> {
  const index: IndexEntry[] = JSON.parse(await readFile(`${stem}.index.json`, 'utf8').catch(ifMissing('[]')));
  const hashes = wanted.terms.map((term) => hashed([term]));
  for (const { start, at, length, firstMs, lastMs, terms } of index.reverse()) {
    if (start >= before || lastMs < wanted.sinceMs || firstMs > wanted.untilMs) continue;
    const held = Buffer.from(terms, 'base64');
    if (!hashes.every((term) => held.includes(term))) continue;
    const file = await open(`${stem}.jsonl.gz`).catch(ifMissing(undefined));
    if (!file) return;
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, at).finally(() => file.close());
    yield { start, bytes: gunzipSync(buffer).subarray(0, before - start) };
  }
}

/** Deletes the segments that ended before a day, and the oldest of the rest until they fit. */
export async function pruneArchive(dataDir: string, keepFromDay: string, maxBytes: number): Promise<void> {
  let totalBytes = 0;
  for (const { stem, day } of await archivedSegments(dataDir)) {
    const paths = EXTENSIONS.map((extension) => stem + extension);
    const found = await Promise.all(paths.map((path) => stat(path).catch(ifMissing(undefined))));
    // One that is still plain has not been counted yet.
    if (found.at(-1)) continue;
    totalBytes += found.reduce((sum, facts) => sum + (facts?.size ?? 0), 0);
    if (day < keepFromDay || totalBytes > maxBytes) for (const path of paths.reverse()) await rm(path, { force: true });
  }
}
