import { hash } from 'node:crypto';
import { type FileHandle, mkdir, open, readdir, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { withFolderLock } from '../common/folder-lock.ts';
import { ifMissing } from '../common/if-missing.ts';
import { decisionsPath } from '../records/decision-log.ts';
import { NEWLINE } from '../records/read-lines.ts';

// The decision log is a row of segments. Each is first decisions.jsonl, then decisions.jsonl.1, then
// decisions/<last write>_<id>.jsonl, and once it is counted a compressed file with an index. It only ever moves that
// way, so a reader that looks in that order misses none.

const ROTATE_BYTES = 50 * 2 ** 20;
const ARCHIVED_NAME = /^([\dT-]+Z)_(\w+)(\.jsonl|\.index\.json)$/;

const archiveDir = (dataDir: string): string => join(dataDir, 'decisions');

export interface Segment {
  id: string;
  /** Absent once it is compressed. */
  file?: FileHandle;
  /** Its path in the archive, without an extension. Absent while lines may still be added. */
  stem?: string;
}

/** By its first line, which holds a time and a request's id: a name changes, and an inode is lost in a backup. */
async function idOf(file: FileHandle): Promise<string | undefined> {
  const { buffer } = await file.read(Buffer.alloc(2 ** 16), 0, 2 ** 16, 0);
  const end = buffer.indexOf(NEWLINE);
  return end < 0 ? undefined : hash('sha256', buffer.subarray(0, end)).slice(0, 16);
}

/** Newest first. */
export async function archivedSegments(dataDir: string): Promise<{ id: string; stem: string; day: string }[]> {
  const names = await readdir(archiveDir(dataDir)).catch(ifMissing([]));
  const found = names.sort().flatMap((name) => {
    const [, time, id] = ARCHIVED_NAME.exec(name) ?? [];
    return time && id ? [{ id, stem: join(archiveDir(dataDir), `${time}_${id}`), day: time.slice(0, 10) }] : [];
  });
  return [...new Map(found.map((segment) => [segment.id, segment])).values()].reverse();
}

/** Newest first. A segment's file is open until the next is asked for. */
export async function* segments(dataDir: string): AsyncGenerator<Segment> {
  const seen = new Set<string>();
  for (const path of [decisionsPath(dataDir), `${decisionsPath(dataDir)}.1`]) {
    const file = await open(path).catch(ifMissing(undefined));
    try {
      const id = file && (await idOf(file));
      if (id && !seen.has(id)) yield { id, file };
      if (id) seen.add(id);
    } finally {
      await file?.close();
    }
  }
  for (const { id, stem } of await archivedSegments(dataDir)) {
    if (seen.has(id)) continue;
    const file = await open(`${stem}.jsonl`).catch(ifMissing(undefined));
    try {
      yield { id, file, stem };
    } finally {
      await file?.close();
    }
  }
}

async function archivePrevious(dataDir: string): Promise<void> {
  const path = `${decisionsPath(dataDir)}.1`;
  const file = await open(path).catch(ifMissing(undefined));
  if (!file) return;
  const [id, { mtime }] = await Promise.all([idOf(file), file.stat()]).finally(() => file.close());
  const time = mtime.toISOString().replace(/[:.]/g, '-');
  if (id) await rename(path, join(archiveDir(dataDir), `${time}_${id}.jsonl`));
}

export async function rotateDecisions(dataDir: string, atBytes = ROTATE_BYTES): Promise<void> {
  const path = decisionsPath(dataDir);
  const isFull = async (): Promise<boolean> => ((await stat(path).catch(ifMissing(undefined)))?.size ?? 0) >= atBytes;
  if (!(await isFull())) return;
  await mkdir(archiveDir(dataDir), { recursive: true });
  await withFolderLock(archiveDir(dataDir), async () => {
    if (!(await isFull())) return;
    await archivePrevious(dataDir);
    await rename(path, `${path}.1`);
  });
}
