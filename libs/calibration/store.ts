import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import { parseRecord } from '../records/read-lines.ts';
import { calibrationPath, FILE_MODE, type Sample, type StoredSample, sampleFile } from './sample.ts';

const ABANDONED_MS = 600_000;

/** Undefined for a file that is missing or damaged. */
export async function readStored<T>(dataDir: string, ...parts: string[]): Promise<T | undefined> {
  return parseRecord<T>(await readFile(calibrationPath(dataDir, ...parts), 'utf8').catch(ifMissing('')));
}

export function writeStored(dataDir: string, name: string, content: object): Promise<void> {
  return writeWhole(calibrationPath(dataDir, name), JSON.stringify(content), FILE_MODE);
}

export function listStored(dataDir: string, folder: string): Promise<string[]> {
  return readdir(calibrationPath(dataDir, folder)).catch(ifMissing([]));
}

/** The samples on disk, a file each, and all but their texts in memory. Only the process on duty has one. */
export class SampleStore {
  readonly samples = new Map<string, Sample>();
  /** Rises with every change. */
  revision = 0;
  readonly #dataDir: string;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  /** Follows the folder, in which a file may be deleted at any time. */
  async sync(): Promise<void> {
    const known = new Map([...this.samples.values()].map((sample) => [sampleFile(sample), sample.id]));
    for (const name of await listStored(this.#dataDir, 'samples')) {
      const stored = known.delete(name) ? undefined : await this.#readOrClear('samples', name);
      if (stored) this.#note(stored);
    }
    for (const id of known.values()) this.samples.delete(id);
    this.revision += known.size;
  }

  /** Takes in what the owners have sampled. `count` sees each one once. */
  async takeIncoming(count: (sample: Sample) => void): Promise<void> {
    for (const name of await listStored(this.#dataDir, 'incoming')) {
      const stored = await this.#readOrClear('incoming', name);
      if (!stored) continue;
      await mkdir(calibrationPath(this.#dataDir, 'samples'), { recursive: true });
      await rename(calibrationPath(this.#dataDir, 'incoming', name), calibrationPath(this.#dataDir, 'samples', name));
      count(this.#note(stored));
    }
  }

  read(sample: Sample): Promise<StoredSample | undefined> {
    return readStored(this.#dataDir, 'samples', sampleFile(sample));
  }

  async put(stored: StoredSample): Promise<void> {
    await writeStored(this.#dataDir, `samples/${sampleFile(stored)}`, stored);
    this.#note(stored);
  }

  async remove(sample: Sample): Promise<void> {
    await rm(calibrationPath(this.#dataDir, 'samples', sampleFile(sample)), { force: true });
    this.samples.delete(sample.id);
    this.revision++;
  }

  #note({ texts, ...sample }: StoredSample): Sample {
    this.samples.set(sample.id, sample);
    this.revision++;
    return sample;
  }

  /** A damaged file, or a draft that a crash left, may hold a prompt and would never expire. */
  async #readOrClear(folder: string, name: string): Promise<StoredSample | undefined> {
    const stored = name.endsWith('.json') ? await readStored<StoredSample>(this.#dataDir, folder, name) : undefined;
    if (stored?.texts && stored.opinions && sampleFile(stored) === name) return stored;
    const path = calibrationPath(this.#dataDir, folder, name);
    const facts = await stat(path).catch(ifMissing(undefined));
    if (facts?.isFile() && Date.now() - facts.mtimeMs > ABANDONED_MS) await rm(path, { force: true });
    return undefined;
  }
}
