import type { Nanos } from '../pricing/types.ts';
import { appendNow } from '../records/journal.ts';
import type { Purpose, Settlement } from '../records/tally.ts';
import type { Ask, LedgerStore, Position, Verdict } from './ledger-store.ts';

/** The order of a reservation's calls, by which Redis drops one that arrives late. */
const STEP = { ask: 1, keep: 2, settle: 3 };

export interface Reservation {
  /** Stands in the ledger where a process's id would. */
  id: string;
  meters: readonly string[];
}

/**
 * Holds that outlive the process that made them, for work that a provider does over hours. Each is an owner of its
 * own, which never lapses. Every step states a total, so whoever carries the work on may repeat it.
 */
export class Reservations {
  readonly #store: LedgerStore;
  readonly #dataDir: string;
  readonly #writer: string;

  constructor(store: LedgerStore, dataDir: string, writer: string) {
    this.#store = store;
    this.#dataDir = dataDir;
    this.#writer = writer;
  }

  /** What this grants is safe from a loss in Redis only after `keep`. */
  async ask(id: string, ask: Ask): Promise<Verdict> {
    const meters = ask.meters.map(({ name }) => name);
    const verdicts = await this.#state({ id, meters }, STEP.ask, { spent: 0, held: 0, heldForBatches: 0 }, [ask]);
    return verdicts[0] ?? { kind: 'wait' };
  }

  /** `nanos` is at most what was granted. */
  async keep(reservation: Reservation, nanos: Nanos): Promise<void> {
    const { id: owner, meters } = reservation;
    await appendNow(this.#dataDir, this.#writer, { kind: 'reserved', time: Date.now(), owner, meters, nanos });
    await this.#state(reservation, STEP.keep, { spent: 0, held: nanos, heldForBatches: nanos });
  }

  async settle(
    reservation: Reservation,
    outcome: Purpose & Pick<Settlement, 'nanos' | 'route' | 'usage'>,
  ): Promise<void> {
    const { id: owner, meters } = reservation;
    const entry = { kind: 'settled', time: Date.now(), owner, meters, ...outcome, whole: true } as const;
    await appendNow(this.#dataDir, this.#writer, entry);
    await this.#state(reservation, STEP.settle, { spent: outcome.nanos, held: 0, heldForBatches: 0 });
  }

  async #state({ id, meters }: Reservation, step: number, position: Position, asks: Ask[] = []): Promise<Verdict[]> {
    const positions = new Map(meters.map((name) => [name, position]));
    const verdicts = await this.#store.sync(id, positions, asks, step);
    if (verdicts) return verdicts;
    await this.#store.restore();
    const again = await this.#store.sync(id, positions, asks, step);
    if (!again) throw new Error('Redis keeps losing the ledger');
    return again;
  }
}
