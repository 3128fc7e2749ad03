import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

/** Far longer than a change takes, so an older lock was left by a process that died. */
const ABANDONED_MS = 20_000;
const RETRY_MS = 25;

/** Keeps the writers of several processes apart. */
export async function withFolderLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const lock = join(folder, '.turnout-lock');
  const release = (): Promise<void> => rm(lock, { recursive: true, force: true });
  for (;;) {
    try {
      await mkdir(lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      const held = await stat(lock).catch(() => undefined);
      if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED_MS) await release();
      else await delay(RETRY_MS);
    }
  }
  return work().finally(release);
}
