import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

const ABANDONED_AFTER_MS = 10 * 60_000;

/**
 * Writes a file that appears whole or not at all, so its presence proves it complete.
 * Each writer has a draft of its own: processes that race both succeed.
 */
export async function writeWhole(
  path: string,
  content: string | AsyncIterable<Uint8Array>,
  mode?: number,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await removeAbandonedDrafts(path);
  const draft = `${path}.draft-${randomUUID()}`;
  try {
    await writeFile(draft, content, { mode, flush: true });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** A process that is interrupted leaves its draft behind, and drafts of models are large. */
async function removeAbandonedDrafts(path: string): Promise<void> {
  const drafts = (await readdir(dirname(path))).filter((name) => name.startsWith(`${basename(path)}.draft-`));
  for (const draft of drafts.map((name) => join(dirname(path), name))) {
    const facts = await stat(draft).catch(() => undefined);
    if (facts && Date.now() - facts.mtimeMs > ABANDONED_AFTER_MS) await rm(draft, { force: true });
  }
}
