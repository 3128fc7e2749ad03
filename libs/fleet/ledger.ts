import { abortable } from '../common/abortable.ts';
import type { Signal } from '../common/cancellation.ts';
import { GatewayError } from '../common/gateway-error.ts';
import { Routine } from '../common/routine.ts';
import { endedBefore, type Meter, surplusConversations, utcDay } from '../pricing/meters.ts';
import type { Nanos } from '../pricing/types.ts';
import { journalWriter } from '../records/journal.ts';
import type { LineWriter } from '../records/line-writer.ts';
import type { JournalEntry, Settlement } from '../records/tally.ts';
import { warner } from '../telemetry/log.ts';
import { Floats } from './floats.ts';
import { HoldQueue, type Waiter } from './hold-queue.ts';
import { type Ask, LedgerStore, type Position, type Verdict } from './ledger-store.ts';
import type { Link } from './link.ts';
import { Reservations } from './reservations.ts';

const SYNC_MS = 100;
/** An owner with holds calls at least this often, or it would not notice in time that Redis had lost them. */
const RESTATE_EVERY_MS = 400;
const UPKEEP_MS = 1000;
const TWO_DAYS_MS = 2 * 86_400_000;

const isLimited = ({ meters }: Ask): boolean => meters.some(({ limit }) => limit);

export interface Hold {
  kind: 'held';
  nanos: Nanos;
  /** Books the real cost in place of the hold. Call it exactly once. */
  settle(outcome: Pick<Settlement, 'nanos' | 'attempt' | 'route' | 'usage'>): void;
}

/**
 * One owner's money. It keeps its own totals for each meter and restates them to Redis, where one script adds up all
 * owners and grants holds. Settled attempts go to the journal, from which Redis is made whole after a loss.
 */
export class Ledger {
  readonly reservations: Reservations;
  readonly #link: Link;
  readonly #store: LedgerStore;
  readonly #journal: LineWriter<JournalEntry>;
  readonly #positions = new Map<string, Position>();
  readonly #queue = new HoldQueue();
  readonly #floats = new Floats((meters, held, forBatch) => this.#book(meters, 0, held, forBatch));
  readonly #syncs: Routine;
  readonly #upkeep: Routine;
  #changed = new Set<string>();
  #heldNanos = 0;
  #restored = false;
  #syncedAt = 0;
  #troubleSince: number | undefined;

  constructor(link: Link, dataDir: string) {
    this.#link = link;
    this.#store = new LedgerStore(link.store, dataDir);
    this.reservations = new Reservations(this.#store, dataDir, link.presence.id);
    this.#journal = journalWriter(dataDir, link.presence.id, warner(link.log, 'cannot write the spend journal'));
    const warn = warner(link.log, 'cannot update the ledger');
    this.#syncs = new Routine(SYNC_MS, () => this.#pass(), warn);
    this.#upkeep = new Routine(UPKEEP_MS, () => this.#tidy(), warn);
    const distrust = (): void => {
      this.#restored = false;
      this.#floats.clear();
    };
    link.store.redis.on('ready', distrust);
    link.presence.on('rejoined', distrust);
    link.presence.on('left', () => this.#upkeep.run());
    this.#syncs.run();
  }

  get heldNanos(): Nanos {
    return this.#heldNanos;
  }

  get journalFault(): string | undefined {
    return this.#journal.fault;
  }

  get waiting(): number {
    return this.#queue.size;
  }

  /** Waits while only others' holds are in the way, and says so through `blocked`. Rejects without Redis. */
  hold(ask: Ask, signal: Signal, blocked: () => void): Promise<Hold | { kind: 'spent'; meter: Meter }> {
    if (this.#link.store.connected && (!isLimited(ask) || (this.#restored && this.#floats.draw(ask, Date.now())))) {
      return Promise.resolve(this.#open(ask, ask.most));
    }
    return abortable(signal, (resolve, reject) => {
      const waiter: Waiter = {
        ask,
        blocked,
        decided: (verdict) => resolve(verdict.kind === 'held' ? this.#open(ask, verdict.nanos) : verdict),
        failed: reject,
      };
      this.#queue.add(waiter);
      this.#syncs.run();
      return () => {
        this.#queue.remove(waiter);
        // Restating its meters gives up any turn that it has on them.
        for (const { name } of ask.meters) this.#changed.add(name);
      };
    });
  }

  async close(): Promise<void> {
    await this.#upkeep.stop();
    this.#floats.clear();
    await this.#syncs.run();
    await Promise.all([this.#syncs.stop(), this.#journal.close()]);
  }

  #open(ask: Ask, nanos: Nanos): Hold {
    const { meters, share, purpose } = ask;
    this.#book(meters, 0, nanos, share !== undefined);
    const settle: Hold['settle'] = ({ nanos: cost, attempt, route, usage }) => {
      const time = Date.now();
      this.#book(meters, cost, -nanos, share !== undefined);
      if (isLimited(ask)) this.#floats.refill(ask, nanos - cost, time);
      this.#journal.append({
        kind: 'settled',
        time,
        owner: this.#link.presence.id,
        meters: meters.map(({ name }) => name),
        batch: purpose?.batch,
        tags: purpose?.tags,
        nanos: cost,
        attempt,
        route,
        usage,
      });
      if (this.#queue.size > 0) this.#syncs.run();
    };
    return { kind: 'held', nanos, settle };
  }

  #book(meters: readonly Meter[], spent: Nanos, held: Nanos, forBatch: boolean): void {
    this.#heldNanos += held;
    for (const { name } of meters) {
      const position = this.#position(name);
      position.spent += spent;
      position.held += held;
      if (forBatch) position.heldForBatches += held;
      this.#changed.add(name);
    }
  }

  #position(name: string): Position {
    const known = this.#positions.get(name);
    if (known) return known;
    const position = { spent: 0, held: 0, heldForBatches: 0 };
    this.#positions.set(name, position);
    return position;
  }

  async #pass(): Promise<void> {
    await new Promise(setImmediate);
    try {
      if (!this.#restored) await this.#restore();
      await this.#sync();
      this.#troubleSince = undefined;
    } catch (error) {
      this.#floats.clear();
      this.#troubleSince ??= Date.now();
      if (Date.now() - this.#troubleSince > this.#link.leaseMs) {
        const message = 'No paid call is made while spend cannot be recorded, and Redis cannot be reached.';
        this.#queue.failAll(new GatewayError({ status: 503, code: 'ledger_unavailable', message }));
      }
      throw error;
    }
  }

  async #restore(): Promise<void> {
    this.#restored = true;
    for (const name of this.#positions.keys()) this.#changed.add(name);
    await this.#store.restore().catch((error) => {
      this.#restored = false;
      throw error;
    });
  }

  async #sync(): Promise<void> {
    const waiters = this.#queue.next();
    const sentAt = Date.now();
    const topUps = this.#floats.review(sentAt);
    const asks = [...waiters, ...topUps].map(({ ask }) => ask);
    const names = this.#changed;
    for (const ask of asks) for (const { name } of ask.meters) names.add(name);
    if (names.size === 0 && (this.#heldNanos === 0 || Date.now() - this.#syncedAt < RESTATE_EVERY_MS)) return;

    this.#changed = new Set();
    const positions = new Map([...names].map((name) => [name, this.#position(name)]));
    const verdicts = await this.#store.sync(this.#link.presence.id, positions, asks).catch((error) => {
      // The call may have landed. Restating these meters takes back whatever it granted.
      for (const name of names) this.#changed.add(name);
      throw error;
    });
    this.#syncedAt = Date.now();
    for (const [index, topUp] of topUps.entries()) topUp.decided(verdicts?.[waiters.length + index], sentAt);
    if (verdicts) this.#hand(waiters, verdicts.slice(0, waiters.length));
    else this.#restored = false;
    if (this.#queue.flowing) this.#syncs.run();
  }

  #hand(waiters: readonly Waiter[], verdicts: readonly Verdict[]): void {
    for (const [index, verdict] of verdicts.entries()) {
      const waiter = waiters[index] as Waiter;
      if (verdict.kind === 'wait') continue;
      if (this.#queue.remove(waiter)) waiter.decided(verdict);
      else for (const { name } of waiter.ask.meters) this.#changed.add(name);
    }
    this.#queue.block(waiters.filter((_, index) => verdicts[index]?.kind === 'wait'));
  }

  /** A meter is first restated as empty, which takes it out of Redis, and is dropped here on the next round. */
  #forgetSurplus(): void {
    const idle = [...this.#positions].filter(([, { held }]) => held === 0);
    for (const [name, { spent }] of idle) if (spent === 0 && !this.#changed.has(name)) this.#positions.delete(name);
    const counts = idle.flatMap(([meter, { spent }]) => (spent > 0 ? [{ meter, nanos: spent }] : []));
    for (const { meter, nanos } of surplusConversations(counts)) this.#book([{ name: meter }], -nanos, 0, false);
  }

  async #tidy(): Promise<void> {
    const day = utcDay(Date.now() - TWO_DAYS_MS);
    for (const [name, { held }] of this.#positions) {
      if (held === 0 && !this.#changed.has(name) && endedBefore(name, day)) this.#positions.delete(name);
    }
    this.#forgetSurplus();
    if (!this.#link.store.connected) return;
    for (const lapse of await this.#store.chargeLapsed((owner) => this.#link.presence.has(owner))) {
      this.#link.log.warn({ owner: lapse.owner }, 'a process died with money on hold, which now counts as spent');
      this.#journal.append(lapse);
    }
  }
}
