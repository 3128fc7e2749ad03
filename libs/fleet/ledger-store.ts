import { briefLifeMs, endedBefore, METER_LIFE_MS, type Meter, utcDay } from '../pricing/meters.ts';
import type { Nanos } from '../pricing/types.ts';
import { JournalReader } from '../records/journal.ts';
import { type Lapse, type Purpose, partsOf } from '../records/tally.ts';
import type { Script, Store } from './redis.ts';

/** After a loss, no hold is granted for this long, so that every owner can restate the holds that it has. */
const RESTATE_MS = 1200;
const DAY_MS = 86_400_000;

/** One owner's totals on one meter. */
export interface Position {
  spent: Nanos;
  held: Nanos;
  /** A part of `held`. */
  heldForBatches: Nanos;
}

export interface Ask {
  meters: readonly Meter[];
  /** Goes in the journal with the cost. */
  purpose?: Purpose;
  /** Below this, the budget counts as spent. */
  least: Nanos;
  most: Nanos;
  /** Set for a batch's work: with this hold, batches may have no more than this part of what a budget has left. */
  share?: number;
  /** When it began to wait. Given by the queue. */
  since?: number;
}

export type Verdict = { kind: 'held'; nanos: Nanos } | { kind: 'wait' } | { kind: 'spent'; meter: Meter };

function verdictOf(code: number, ask: Ask): Verdict {
  if (code >= 0) return { kind: 'held', nanos: code };
  const meter = ask.meters[-2 - code];
  return meter ? { kind: 'spent', meter } : { kind: 'wait' };
}

/** The ledger's scripts. */
export class LedgerStore {
  readonly #store: Store;
  readonly #dataDir: string;
  readonly #sync: Script;
  readonly #restore: Script;
  readonly #chargeLapsed: Script;
  /** The run of Redis for which this process has restored spend. A restart or a failover changes it. */
  #epoch = '';
  #sequence = 0;

  constructor(store: Store, dataDir: string) {
    this.#store = store;
    this.#dataDir = dataDir;
    this.#sync = store.script('syncLedger');
    this.#restore = store.script('restoreSpend');
    this.#chargeLapsed = store.script('chargeLapsed');
  }

  /** Gives Redis whatever spend it lacks, from the journal. */
  async restore(): Promise<void> {
    const { redis, keys } = this.#store;
    const epoch = await this.#store.askRunId();
    const { tally } = await new JournalReader(this.#dataDir).catchUp();
    const parts = partsOf(tally).filter(({ meter }) => !endedBefore(meter, utcDay(Date.now() - DAY_MS)));
    const firstEver = this.#epoch === '' && parts.length === 0 && !(await redis.exists(keys.ledgerEpoch));
    const amounts = parts.flatMap(({ owner, meter, nanos, reserved }) => [
      owner,
      nanos,
      reserved ?? -1,
      briefLifeMs(meter) ?? METER_LIFE_MS,
    ]);
    await this.#restore(
      [keys.ledgerEpoch, keys.ledgerPause, ...parts.map(({ meter }) => keys.meter(meter))],
      [epoch, firstEver ? 0 : RESTATE_MS, ...amounts],
    );
    this.#epoch = epoch;
  }

  /**
   * `positions` must cover every meter of the asks. Resolves to nothing if Redis has lost its state. With a `step`,
   * the owner is a reservation, which numbers its own calls.
   */
  async sync(
    owner: string,
    positions: Map<string, Position>,
    asks: readonly Ask[],
    step?: number,
  ): Promise<Verdict[] | undefined> {
    const { keys } = this.#store;
    const numbers = new Map([...positions.keys()].map((name, index) => [name, index + 1]));
    const limits = (ask: Ask): unknown[] =>
      ask.meters.flatMap(({ name, limit }) => [
        numbers.get(name),
        limit?.nanos ?? -1,
        limit?.ofBatch ? 1 : (ask.share ?? 1),
      ]);
    const codes = (await this.#sync(
      [
        keys.ledgerEpoch,
        keys.ledgerPause,
        keys.holders,
        keys.holder(owner),
        ...[...numbers.keys()].map((name) => keys.meter(name)),
      ],
      [
        owner,
        this.#epoch,
        step ?? ++this.#sequence,
        METER_LIFE_MS,
        JSON.stringify(
          [...positions].map(([name, { spent, held, heldForBatches }]) => [
            spent,
            held,
            heldForBatches,
            briefLifeMs(name) ?? 0,
          ]),
        ),
        JSON.stringify(
          asks.map((ask) => [ask.least, ask.most, ask.share !== undefined, ask.since ?? -1, ...limits(ask)]),
        ),
        Number(step !== undefined),
      ],
    )) as number[] | null;
    return codes?.map((code, index) => verdictOf(code, asks[index] as Ask));
  }

  /** Charges the holds of owners that are gone, and returns what was charged, for the journal. */
  async chargeLapsed(isPresent: (owner: string) => boolean): Promise<Lapse[]> {
    const { redis, keys } = this.#store;
    const lapses: Lapse[] = [];
    for (const owner of (await redis.smembers(keys.holders)).filter((name) => !isPresent(name))) {
      const pairs = (await this.#chargeLapsed([keys.leases, keys.holders, keys.holder(owner)], [owner])) as unknown[];
      const parts: Record<string, Nanos> = {};
      for (let i = 0; i < pairs.length; i += 2)
        parts[String(pairs[i]).slice(keys.meter('').length)] = Number(pairs[i + 1]);
      if (pairs.length > 0) lapses.push({ kind: 'lapsed', time: Date.now(), owner, parts });
    }
    return lapses;
  }
}
