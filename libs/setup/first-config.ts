import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { packagePath } from '../common/package-path.ts';
import { errorCode, readKeyFile } from '../config/folder.ts';
import type { Settings } from '../config/settings.ts';
import type { Report } from './report.ts';

/** The names in a folder that show it to be configured. Sibyl keeps its files in `router/`. */
const CONFIGURATION = /^router$|\.(ya?ml|jsonl?)$/i;
/** These belong to a managed node, and say nothing of clients or routing. */
const NODE_FILES = ['models.yaml', 'hardware.yaml', 'huggingface.json'];

/**
 * Creates the key files that are missing and, in a folder with no configuration, a first one.
 * It changes no file that exists. What it cannot write it reports, as Turnout runs without it.
 */
export async function ensureFirstConfig(
  { configDir, keyFiles }: Pick<Settings, 'configDir' | 'keyFiles'>,
  report: Report,
): Promise<{ clientKey?: string }> {
  const provide = async (what: string, path: string, text: string, mode: number): Promise<void> => {
    try {
      if (await createIfMissing(path, text, mode)) report(`Wrote ${what} to ${path}`);
    } catch (error) {
      report(`Going on without ${what}: cannot write ${path} (${errorCode(error)})`);
    }
  };

  const names = await readdir(configDir).catch(() => []);
  if (!names.some((name) => CONFIGURATION.test(name) && !NODE_FILES.includes(name))) {
    for (const name of ['profiles', 'clients']) {
      const template = await readFile(packagePath('libs/setup/first-config', `${name}.yaml`), 'utf8');
      const text = template.replace('SALT', randomBytes(16).toString('hex'));
      await provide(`the first ${name}`, join(configDir, `${name}.yaml`), text, 0o644);
    }
  }
  await provide('the admin key', keyFiles.admin, `${newKey()}\n`, 0o600);
  await provide("the default client's key", keyFiles.default, `${newKey()}\n`, 0o600);

  // The configuration's loader reports a key file that cannot be read.
  return { clientKey: await readKeyFile(keyFiles.default).catch(() => undefined) };
}

export function newKey(): string {
  return `sk-turnout-${randomBytes(24).toString('hex')}`;
}

/** Linking a finished draft never replaces a file or shows half of one, so processes that start together agree. */
export async function createIfMissing(path: string, text: string, mode: number): Promise<boolean> {
  if (existsSync(path)) return false;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = join(dirname(path), `.draft-${randomUUID()}`);
  try {
    await writeFile(draft, text, { mode, flush: true });
    await link(draft, path);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    await rm(draft, { force: true });
  }
}
