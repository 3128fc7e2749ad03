import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { errorCode } from '../../config/folder.ts';
import type { ModelFacts } from './facts.ts';
import { modelIdOf, partsOf, startsModel } from './names.ts';
import { readFacts } from './read.ts';

/** Deep enough for Hugging Face's own cache. */
const MAX_DEPTH = 5;

/** llama-swap expands `${...}` and reads a command by lines, even inside quotes. */
const UNQUOTABLE = /\$\{|\p{Cc}/u;

export interface InstalledModel {
  id: string;
  /** The first is the one to give to llama-server. */
  paths: string[];
  bytes: number;
  /** Changes when one of its files does. */
  stamp: string;
  facts: ModelFacts;
}

export interface Shelf {
  models: InstalledModel[];
  /** Why some file or folder is passed over. */
  issues: string[];
}

async function findModels(folder: string, depth: number, issues: string[], seen: Set<string>): Promise<string[]> {
  // Links can lead to one folder twice, or in a circle.
  const real = await realpath(folder).catch(() => folder);
  if (seen.has(real)) return [];
  seen.add(real);
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    if (depth === 0 || errorCode(error) === 'EACCES') issues.push(`${folder}: cannot be read (${errorCode(error)})`);
    return [];
  });
  const found: string[] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith('.') && name !== 'lost+found')) {
    const path = join(folder, entry.name);
    if (!entry.isDirectory() && startsModel(path)) found.push(path);
    else if (!entry.isFile() && depth < MAX_DEPTH) found.push(...(await findModels(path, depth + 1, issues, seen)));
  }
  return found.sort();
}

/** The GGUF files in a node's model folders. A file is read again only when it has changed. */
export class Library {
  readonly #folders: readonly string[];
  #read = new Map<string, Promise<ModelFacts>>();

  constructor(folders: readonly string[]) {
    this.#folders = folders;
  }

  async scan(): Promise<Shelf> {
    const issues: string[] = [];
    const models = new Map<string, InstalledModel>();
    const read = new Map<string, Promise<ModelFacts>>();
    const seen = new Set<string>();
    for (const folder of this.#folders) {
      for (const path of await findModels(folder, 0, issues, seen)) {
        try {
          const model = await this.#examine(path, read);
          const earlier = models.get(model.id);
          if (!earlier) models.set(model.id, model);
          else if (earlier.stamp !== model.stamp) throw new Error(`${earlier.paths[0]} has the same id; rename one`);
        } catch (error) {
          issues.push(`${JSON.stringify(path)} is passed over: ${(error as Error).message}`);
        }
      }
    }
    this.#read = read;
    return { models: [...models.values()].sort((a, b) => (a.id < b.id ? -1 : 1)), issues };
  }

  async #examine(path: string, read: Map<string, Promise<ModelFacts>>): Promise<InstalledModel> {
    if (UNQUOTABLE.test(path)) throw new Error('its path holds a control character, or $ before {; rename it');
    const paths = partsOf(path);
    const stats = await Promise.all(
      paths.map(async (part) => {
        const found = await stat(part).catch(() => undefined);
        if (!found?.isFile()) throw new Error(`${basename(part)} is missing`);
        return found;
      }),
    );
    const stamp = stats.map(({ dev, ino, size, ctimeMs }) => `${dev}:${ino}:${size}:${ctimeMs}`).join();
    const facts = read.get(stamp) ?? this.#read.get(stamp) ?? readFacts(paths);
    read.set(stamp, facts);
    const bytes = stats.reduce((sum, { size }) => sum + size, 0);
    return { id: modelIdOf(path), paths, bytes, stamp, facts: await facts };
  }
}
