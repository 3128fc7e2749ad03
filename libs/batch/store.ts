import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GatewayError } from '../common/gateway-error.ts';
import { ifMissing } from '../common/if-missing.ts';
import type { Host } from '../host/host.ts';
import { BatchFolder } from './folder.ts';
import { isStoredId, type Page, pageOf } from './stored.ts';
import type { Api, Batch, Reason, Spec } from './types.ts';

export const ID_PREFIX: Readonly<Record<Api, string>> = { openai: 'batch_', anthropic: 'msgbatch_', response: 'resp_' };

const ON_REQUEST: Reason = { code: 'paused', message: 'It was paused on request.' };
const ABANDONED_AFTER_MS = 86_400_000;

export interface BatchQuery {
  /** Default: every client's. */
  client?: string;
  /** Default: batches of both APIs, and no background responses. */
  api?: Api;
  /** Only those that have not ended. */
  open?: boolean;
  limit: number;
  after?: string;
  oldestFirst?: boolean;
}

export type BatchKey = Pick<Spec, 'client' | 'id'>;

/** The batches in the data folder: `batches/<client>/<id>`, and a marker in `batches/.open` until one has ended. */
export class BatchStore {
  readonly #dir: string;
  readonly #openDir: string;
  readonly #announce: () => void;

  constructor({ settings, fleet }: Pick<Host, 'settings' | 'fleet'>) {
    this.#dir = join(settings.dataDir, 'batches');
    this.#openDir = join(this.#dir, '.open');
    // Batchers also poll, so a notice that is lost costs a moment.
    this.#announce = () => fleet.link.notices.post('batches').catch(() => undefined);
  }

  folder({ client, id }: BatchKey): BatchFolder {
    return new BatchFolder(join(this.#dir, client, id));
  }

  /** `fill` puts the input in the folder. It may return the number of lines, and change the spec. */
  async create(spec: Spec, fill: (folder: BatchFolder) => Promise<number>): Promise<Batch> {
    const folder = this.folder(spec);
    try {
      await Promise.all([folder.dir, this.#openDir].map((dir) => mkdir(dir, { recursive: true })));
      const lines = await fill(folder);
      await writeFile(this.#marker(spec), '', { flush: true });
      const batch = await folder.begin(spec, lines);
      this.#announce();
      return batch;
    } catch (error) {
      await this.remove(spec);
      throw error;
    }
  }

  /** Without a client, whoever's it is. */
  async get(id: string, client?: string): Promise<Batch | undefined> {
    for (const name of isStoredId(id) ? await this.#clients(client) : []) {
      const batch = await this.folder({ client: name, id }).read();
      if (batch) return batch;
    }
    return undefined;
  }

  /** Newest first. */
  async list(query: BatchQuery): Promise<Page<Batch>> {
    const { client, api, open } = query;
    const wanted = (key: BatchKey): boolean =>
      (client === undefined || key.client === client) &&
      (api ? key.id.startsWith(ID_PREFIX[api]) : !key.id.startsWith(ID_PREFIX.response));
    const keys = (open ? await this.open() : await this.#all(client)).filter(wanted);
    const folders = new Map(keys.map((key) => [key.id, key]));
    return pageOf([...folders.keys()], query, (id) => this.folder(folders.get(id) as BatchKey).read());
  }

  /** Lines that have no result get one that says so, and the results that there are stay. */
  cancel(batch: Batch): Promise<Batch> {
    if (batch.state.stage === 'cancelled') return Promise.resolve(batch);
    return this.#order(batch, 'cancelled', (folder) => folder.order('cancel', Date.now()));
  }

  /** Calls that are running finish, and the batch still expires on time. */
  pause(batch: Batch): Promise<Batch> {
    return this.#order(batch, 'paused', (folder) => folder.order('pause', ON_REQUEST));
  }

  resume(batch: Batch): Promise<Batch> {
    return this.#order(batch, 'resumed', (folder) => folder.unpause());
  }

  async remove(key: BatchKey): Promise<void> {
    await this.folder(key).remove();
    await this.close(key);
  }

  /** The batches that a batcher has work to do on. */
  async open(): Promise<BatchKey[]> {
    const names = (await readdir(this.#openDir).catch(ifMissing([]))).map((name) => name.split('.'));
    return names.flatMap(([client, id]) => (client && id && isStoredId(id) ? [{ client, id }] : []));
  }

  close(key: BatchKey): Promise<void> {
    return rm(this.#marker(key), { force: true });
  }

  /** Deletes the batches whose results have been kept for long enough, and what an interrupted upload left. */
  async sweep(now: number): Promise<void> {
    for (const key of await this.#all()) {
      const folder = this.folder(key);
      const batch = await folder.read();
      const touchedAt = (await stat(folder.dir).catch(ifMissing(undefined)))?.mtimeMs ?? now;
      const dueAt = batch ? (batch.state.endedAt ?? Infinity) + batch.spec.keepMs : touchedAt + ABANDONED_AFTER_MS;
      if (dueAt <= now) await this.remove(key);
    }
  }

  async #order(batch: Batch, done: string, give: (folder: BatchFolder) => Promise<void>): Promise<Batch> {
    if (batch.state.endedAt !== undefined) {
      const message = `It has ended (${batch.state.stage}), so it cannot be ${done}.`;
      throw new GatewayError({ status: 409, code: 'batch_ended', message, final: true });
    }
    const folder = this.folder(batch.spec);
    await give(folder);
    this.#announce();
    return { ...batch, ...(await folder.orders()) };
  }

  #marker({ client, id }: BatchKey): string {
    return join(this.#openDir, `${client}.${id}`);
  }

  async #clients(only?: string): Promise<string[]> {
    const names = await readdir(this.#dir).catch(ifMissing([]));
    return names.filter((name) => !name.startsWith('.') && (only === undefined || name === only));
  }

  async #all(only?: string): Promise<BatchKey[]> {
    const lists = (await this.#clients(only)).map(async (client) =>
      (await readdir(join(this.#dir, client))).filter(isStoredId).map((id) => ({ client, id })),
    );
    return (await Promise.all(lists)).flat();
  }
}
