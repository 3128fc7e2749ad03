import { createHash } from 'node:crypto';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { KeyHashes } from './clients.ts';
import type { Config } from './config.ts';
import { emptied, type Stakes } from './emptied.ts';
import { errorCode, readKeyFile, routerFolder } from './folder.ts';
import type { ConfigIssue } from './issue.ts';
import { CONFIG_FILES, type ConfigResult, type ConfigTexts, parseConfig } from './parse.ts';

/** Paths of files that need not exist. */
type KeyFiles = Partial<Record<keyof KeyHashes, string>>;

const MAX_FILE_MIB = 32;

function unreadable(file: string, error: unknown): ConfigIssue {
  const code = errorCode(error);
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return { file, cause: 'not UTF-8 text', fix: 'save it as UTF-8' };
  return { file, cause: `cannot be read (${code})`, fix: 'check the path, its permissions and any link in it' };
}

/** A name that is listed but cannot be read, such as a broken link, is an error: an empty file would lift its limits. */
export async function readTexts<File extends string>(
  folder: string,
  files: readonly File[],
  names: readonly string[],
  errors: ConfigIssue[],
): Promise<Partial<Record<File, string>>> {
  const texts: Partial<Record<File, string>> = {};
  for (const file of files.filter((name) => names.includes(name))) {
    const path = join(folder, file);
    try {
      const stats = await stat(path);
      if (!stats.isFile()) errors.push({ file, cause: 'not a file', fix: 'put a file in its place' });
      else if (stats.size > MAX_FILE_MIB * 2 ** 20)
        errors.push({ file, cause: `over ${MAX_FILE_MIB} MiB`, fix: 'shorten it' });
      else texts[file] = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
    } catch (error) {
      errors.push(unreadable(file, error));
    }
  }
  return texts;
}

async function hashKeys(keyFiles: KeyFiles, errors: ConfigIssue[]): Promise<KeyHashes> {
  const hashes: KeyHashes = {};
  for (const owner of ['admin', 'default', 'openWebui'] as const) {
    const path = keyFiles[owner];
    if (path === undefined) continue;
    try {
      const key = await readKeyFile(path);
      hashes[owner] = key && createHash('sha256').update(key).digest('hex');
    } catch (error) {
      errors.push(unreadable(path, error));
    }
  }
  return hashes;
}

/** The file that a name such as `clients.yml` or `Profiles.yaml.txt` is meant to be. */
function meantFile(files: readonly string[], name: string): string | undefined {
  const spelled = name
    .toLowerCase()
    .replace(/\.txt$/, '')
    .replace(/\.yml$/, '.yaml');
  return files.find((file) => file === spelled);
}

export function misnamed(files: readonly string[], names: readonly string[]): ConfigIssue[] {
  return names.flatMap((file) => {
    const meant = meantFile(files, file);
    return meant && !names.includes(meant)
      ? [{ file, cause: 'not read under this name', fix: `rename it to ${meant}` }]
      : [];
  });
}

function outsideRouterFolder(names: readonly string[]): ConfigIssue[] {
  return CONFIG_FILES.filter((file) => names.includes(file)).map((file) => ({
    file,
    cause: 'not read, because the folder has a router/ folder',
    fix: 'move it there',
  }));
}

/**
 * Reads and checks a configuration folder, with `drafts` in the place of those files. It writes nothing.
 * `stakes` are those of the configuration that it is to replace.
 */
export async function loadConfig(
  dir: string,
  keyFiles: KeyFiles,
  drafts: ConfigTexts = {},
  stakes: Stakes = {},
): Promise<ConfigResult> {
  const folder = await routerFolder(dir);
  let names: string[];
  let ignored: ConfigIssue[];
  try {
    names = await readdir(folder);
    ignored = folder === dir ? [] : outsideRouterFolder(await readdir(dir));
  } catch (error) {
    return { errors: [unreadable(folder, error)], warnings: [] };
  }
  const errors = misnamed(CONFIG_FILES, names);
  const texts = await readTexts(folder, CONFIG_FILES, names, errors);
  const hashes = await hashKeys(keyFiles, errors);
  if (errors.length === 0) errors.push(...emptied(texts, stakes));
  if (errors.length > 0) return { errors, warnings: ignored };

  const result = parseConfig({ ...texts, ...drafts }, hashes);
  const inFolder = (issue: ConfigIssue): ConfigIssue =>
    folder === dir ? issue : { ...issue, file: `router/${issue.file}` };
  return { ...result, errors: result.errors.map(inFolder), warnings: [...ignored, ...result.warnings.map(inFolder)] };
}

/** The configuration of an empty folder, in which the built-in clients can reach local models. */
export async function loadBuiltInConfig(keyFiles: KeyFiles): Promise<Config | undefined> {
  const { config } = parseConfig({}, await hashKeys(keyFiles, []));
  return config && { ...config, standIn: true };
}

/**
 * Changes whenever `loadConfig` may give another result. `stat` follows links, so the inode shows a swapped link even
 * where size and time are alike, and the change time shows a file that was restored with its old modification time.
 */
export async function configStamp(dir: string, keyFiles: KeyFiles): Promise<string> {
  const folder = await routerFolder(dir);
  const paths = [...CONFIG_FILES.map((file) => join(folder, file)), ...Object.values(keyFiles).filter(Boolean)];
  const stamps = paths.map((path) =>
    stat(path, { bigint: true }).then(
      ({ dev, ino, size, mtimeNs, ctimeNs }) => `${dev}:${ino}:${size}:${mtimeNs}:${ctimeNs}`,
      errorCode,
    ),
  );
  // The folder's own times are left out: they change with every file that is written beside ours.
  const listed = readdir(folder).then(
    (names) => names.filter((name) => meantFile(CONFIG_FILES, name)).join(),
    errorCode,
  );
  return (await Promise.all([listed, ...stamps])).join(' ');
}

export function formatIssue({ file, line, field, cause, fix }: ConfigIssue): string {
  return `${file}${line ? `:${line}` : ''}: ${field ? `${field}: ` : ''}${cause}; ${fix}`;
}
