import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import { isStoredId, readJson } from './stored.ts';

export interface StoredFile {
  id: string;
  filename: string;
  purpose: 'batch' | 'batch_output';
  bytes: number;
  createdAt: number;
  expiresAt: number;
}

const ABANDONED_AFTER_MS = 86_400_000;

/** One client's files. Each has a folder, and exists from the moment that its description is written there. */
export class FileStore {
  readonly #dir: string;

  constructor(dataDir: string, client: string) {
    this.#dir = join(dataDir, 'files', client);
  }

  static clients(dataDir: string): Promise<string[]> {
    return readdir(join(dataDir, 'files')).catch(ifMissing([]));
  }

  contentPath(id: string): string {
    return join(this.#dir, id, 'content');
  }

  write(id: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    return writeWhole(this.contentPath(id), content, 0o600);
  }

  /** Makes written content a file that its client can see. */
  async describe(facts: Pick<StoredFile, 'id' | 'filename' | 'purpose'>, keepMs: number): Promise<StoredFile> {
    const { size } = await stat(this.contentPath(facts.id));
    const createdAt = Date.now();
    const file = { ...facts, bytes: size, createdAt, expiresAt: createdAt + keepMs };
    await writeWhole(join(this.#dir, file.id, 'file.json'), JSON.stringify(file), 0o600);
    return file;
  }

  async get(id: string): Promise<StoredFile | undefined> {
    const file = isStoredId(id) ? await readJson<StoredFile>(join(this.#dir, id, 'file.json')) : undefined;
    return file && file.expiresAt > Date.now() ? file : undefined;
  }

  async ids(): Promise<string[]> {
    return (await readdir(this.#dir).catch(ifMissing([]))).filter(isStoredId);
  }

  remove(id: string): Promise<void> {
    return rm(join(this.#dir, id), { recursive: true, force: true });
  }

  /** Deletes what has expired, and what an interrupted upload left. */
  async sweep(now: number): Promise<void> {
    for (const id of await this.ids()) {
      const file = await readJson<StoredFile>(join(this.#dir, id, 'file.json'));
      const touchedAt = (await stat(join(this.#dir, id)).catch(ifMissing(undefined)))?.mtimeMs ?? now;
      if ((file?.expiresAt ?? touchedAt + ABANDONED_AFTER_MS) <= now) await this.remove(id);
    }
  }
}
