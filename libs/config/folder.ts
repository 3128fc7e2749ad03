import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';

export function errorCode(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'unknown error';
}

/** Where the router's files are: in `router/` if the folder has one, as Sibyl's does. */
export async function routerFolder(dir: string): Promise<string> {
  const nested = join(dir, 'router');
  return (await stat(nested).catch(() => undefined))?.isDirectory() ? nested : dir;
}

/** The key in a file, without a byte order mark or the space around it. Undefined if the file is absent or blank. */
export async function readKeyFile(path: string): Promise<string | undefined> {
  try {
    return (await readFile(path, 'utf8')).trim() || undefined;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}
