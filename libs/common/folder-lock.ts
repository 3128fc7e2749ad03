import { mkdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const RENEW_MS = 1000;
/** A lock that has not been renewed for this long was left by a process that died. */
const ABANDONED_MS = 10_000;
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
  const renewal = setInterval(() => utimes(lock, new Date(), new Date()).catch(() => undefined), RENEW_MS);
  return work().finally(() => {
    clearInterval(renewal);
    return release();
  });
}
