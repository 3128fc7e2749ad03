import { Roster } from '../common/roster.ts';
import type { Ask, Verdict } from './ledger-store.ts';

/** Of the asks on one account, how many go to Redis in one call: while it grants them, and while it does not. */
const ASKS_PER_SYNC = { flowing: 512, blocked: 8 };

export interface Waiter {
  ask: Ask;
  /** Given by the queue. */
  number?: number;
  /** Called when only other requests' holds are in the way. */
  blocked(): void;
  decided(verdict: Exclude<Verdict, { kind: 'wait' }>): void;
  failed(error: unknown): void;
}

interface Line {
  waiters: Roster<number, Waiter>;
  blocked: boolean;
}

/** A batch's asks stand in a line of their own, so that no live request waits behind them. */
const accountOf = ({ ask }: Waiter): string =>
  ask.share ? `batch ${ask.purpose?.batch}` : (ask.meters[0]?.name ?? '');

/** The asks that have no verdict yet, first come first served on each account. */
export class HoldQueue {
  readonly #lines = new Map<string, Line>();
  #size = 0;
  #added = 0;

  get size(): number {
    return this.#size;
  }

  /** Whether asking again at once could help, without anything having been settled. */
  get flowing(): boolean {
    return [...this.#lines.values()].some((line) => !line.blocked);
  }

  add(waiter: Waiter): void {
    const line = this.#lines.get(accountOf(waiter)) ?? { waiters: new Roster(), blocked: false };
    this.#lines.set(accountOf(waiter), line);
    waiter.number = ++this.#added;
    waiter.ask.since = Date.now();
    line.waiters.set(waiter.number, waiter);
    this.#size++;
    if (line.blocked) waiter.blocked();
  }

  /** Whether it was still waiting. */
  remove(waiter: Waiter): boolean {
    const line = this.#lines.get(accountOf(waiter));
    const removed = line?.waiters.delete(waiter.number ?? 0) ?? false;
    if (line?.waiters.size === 0) this.#lines.delete(accountOf(waiter));
    if (removed) this.#size--;
    return removed;
  }

  next(): Waiter[] {
    const next: Waiter[] = [];
    for (const { waiters, blocked } of this.#lines.values()) {
      const end = next.length + ASKS_PER_SYNC[blocked ? 'blocked' : 'flowing'];
      for (const waiter of waiters.values()) if (next.push(waiter) === end) break;
    }
    return next;
  }

  /** Notes which accounts are blocked, given the waiters that were just told to wait. */
  block(told: readonly Waiter[]): void {
    const accounts = new Set(told.map(accountOf));
    for (const [account, line] of this.#lines) {
      const wasBlocked = line.blocked;
      line.blocked = accounts.has(account);
      if (line.blocked && !wasBlocked) for (const waiter of [...line.waiters.values()]) waiter.blocked();
    }
  }

  failAll(error: unknown): void {
    const waiters = [...this.#lines.values()].flatMap((line) => [...line.waiters.values()]);
    this.#lines.clear();
    this.#size = 0;
    for (const waiter of waiters) waiter.failed(error);
  }
}
