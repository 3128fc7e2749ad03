import type { BatchFolder, Lease } from '../../libs/batch/folder.ts';
import type { BatchKey, BatchStore } from '../../libs/batch/store.ts';
import { newestFirst } from '../../libs/batch/stored.ts';
import { growHeapFor } from '../../libs/common/heap-growth.ts';
import { InFlight } from '../../libs/common/in-flight.ts';
import type { Host } from '../../libs/host/host.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import { Run } from './run.ts';

/** Further batches wait for one of these to end. The second limit keeps one client from taking every place. */
const MAX_RUNS = { all: 1024, ofOneClient: 256 };
const RETRY_MS = 5000;

/** The batches that this process holds. It takes any open batch whose holder has left the fleet. */
export class Runs {
  readonly #host: Host;
  readonly #store: BatchStore;
  readonly #running = new InFlight<Run>();
  readonly #memory = { flyingBytes: 0, drafting: false };
  readonly #notBefore = new Map<string, number>();

  constructor(host: Host, store: BatchStore) {
    this.#host = host;
    this.#store = store;
  }

  all(): Run[] {
    return [...this.#running.values()];
  }

  async takeFree(): Promise<void> {
    const { store, config } = this.#host.fleet.link;
    if (!store.connected || !config.current || config.current.standIn) return;
    for (const key of (await this.#store.open()).sort((a, b) => newestFirst(b.id, a.id))) {
      if (this.#running.get(key.id) || (this.#notBefore.get(key.id) ?? 0) > Date.now() || !this.#hasRoom(key)) continue;
      this.#notBefore.delete(key.id);
      await this.#take(key).catch((error) => this.#failed(key, error));
    }
  }

  drain(graceMs: number): Promise<void> {
    for (const run of this.all()) run.leave(graceMs);
    return this.#running.drain(graceMs, () => undefined);
  }

  #hasRoom({ client }: BatchKey): boolean {
    if (this.#running.size < MAX_RUNS.ofOneClient) return true;
    const own = this.all().filter(({ spec }) => spec.client === client);
    return this.#running.size < MAX_RUNS.all && own.length < MAX_RUNS.ofOneClient;
  }

  async #take(key: BatchKey): Promise<void> {
    const folder = this.#store.folder(key);
    const found = await folder.read();
    if (!found) return;
    const lease = found.state.endedAt === undefined ? await this.#lease(folder) : 'ended';
    // The last holder may have ended it since the first look.
    const batch = lease && (await folder.read());
    if (!batch) return;
    if (lease === 'ended' || batch.state.endedAt !== undefined) return this.#close(key);

    growHeapFor('batches');
    const run = new Run(this.#host, this.#memory, folder, lease, batch);
    this.#running.add(key.id, run);
    this.#host.log.info({ batch: key.id, client: key.client }, 'a batch is taken up');
    run
      .run()
      .then((ended) => (ended ? this.#close(key) : undefined))
      .catch((error) => this.#failed(key, error))
      .finally(() => {
        this.#running.delete(key.id);
        if (this.#running.size === 0) growHeapFor('serving');
      });
  }

  async #lease(folder: BatchFolder): Promise<Lease | undefined> {
    const { presence } = this.#host.fleet.link;
    const last = await folder.lease();
    const isHeld = (): boolean => last.holder !== presence.id && presence.has(last.holder);
    if (isHeld()) return undefined;
    // The holder may have joined since the last heartbeat.
    if (last.number > 0) await presence.refresh();
    return isHeld() ? undefined : folder.takeLease(last, presence.id);
  }

  async #close(key: BatchKey): Promise<void> {
    await this.#store.folder(key).tidy();
    await this.#store.close(key);
  }

  #failed({ id }: BatchKey, error: unknown): void {
    this.#notBefore.set(id, Date.now() + RETRY_MS);
    this.#host.log.error({ batch: id, cause: causeOf(error) }, 'a batch cannot go on, and will be tried again');
  }
}
