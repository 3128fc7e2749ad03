import { createHash } from 'node:crypto';
import { readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import { writeWhole } from '../common/write-whole.ts';

const MAX_FILES = 24;
const CHECKSUM_BYTES = 4;

export const derivedFolder = (cacheDir: string): string => join(cacheDir, 'derived');

export function contentKey(parts: readonly (string | Uint8Array)[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest('hex').slice(0, 32);
}

async function read(path: string): Promise<Float32Array | undefined> {
  const file = await readFile(path);
  const body = file.subarray(CHECKSUM_BYTES);
  if (file.readUInt32LE(0) !== crc32(body)) return undefined;
  // Marks the file as in use. A read-only cache serves all the same.
  await utimes(path, new Date(), new Date()).catch(() => {});
  return new Float32Array(body.buffer, body.byteOffset, body.length / Float32Array.BYTES_PER_ELEMENT);
}

async function write(path: string, values: Float32Array): Promise<void> {
  const body = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(body));
  await writeWhole(path, Readable.from([checksum, body]));
}

async function dropLeastUsed(folder: string): Promise<void> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const files = await Promise.all(paths.map(async (path) => ({ path, usedMs: (await stat(path)).mtimeMs })));
  files.sort((a, b) => b.usedMs - a.usedMs);
  await Promise.all(files.slice(MAX_FILES).map(({ path }) => rm(path, { force: true })));
}

/** Numbers that are slow to compute, kept on disk under a key that names everything they depend on. */
export async function derived(
  cacheDir: string,
  key: string,
  compute: () => Promise<Float32Array>,
): Promise<Float32Array> {
  const folder = derivedFolder(cacheDir);
  const path = join(folder, key);
  const kept = await read(path).catch(() => undefined);
  if (kept) return kept;
  const values = await compute();
  try {
    await write(path, values);
    await dropLeastUsed(folder);
  } catch {
    // Without a cache the next start computes them again, and nothing else changes.
  }
  return values;
}
