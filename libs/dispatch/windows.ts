import { abortable } from '../common/abortable.ts';
import { Routine } from '../common/routine.ts';
import { outageOf } from '../fleet/census.ts';
import type { Presence } from '../fleet/presence.ts';
import { type Claimant, FairQueue } from '../scheduling/fair-queue.ts';
import type { Setback } from './types.ts';

const REVIEW_MS = 100;
/** For one client in one lane. */
const MAX_WAITING = 10_000;

/** Gives a place in a window back. Safe to call twice. */
export type Leave = () => void;

interface Waiter {
  claimant: Claimant;
  patienceMs: number;
  resolve(result: Leave | Setback): void;
}

interface Window {
  taken: number;
  waiters: FairQueue<Waiter>;
}

/**
 * Keeps lanes short. An owner has no more attempts in a lane than the fleet has slots for it. The rest wait here,
 * where they can be ordered fairly, hold no money and take no room in Redis.
 */
export class Windows {
  readonly #presence: Presence;
  readonly #windows = new Map<string, Window>();
  readonly #servedAt = new Map<string, number>();
  readonly #startedAt = Date.now();
  readonly #routine: Routine;

  constructor(presence: Presence, onError: (error: unknown) => void) {
    this.#presence = presence;
    this.#routine = new Routine(REVIEW_MS, async () => this.#review(), onError);
    presence.on('change', () => this.#routine.run());
  }

  /** Waits for as long as the lane is served, and until it has been unserved for `patienceMs`. */
  enter(lane: string, claimant: Claimant, patienceMs: number, signal: AbortSignal): Promise<Leave | Setback> {
    const window = this.#windows.get(lane) ?? { taken: 0, waiters: new FairQueue() };
    this.#windows.set(lane, window);
    if (window.waiters.size === 0 && window.taken < this.#slots(lane))
      return Promise.resolve(this.#place(lane, window));
    const setback = this.#absence(lane, patienceMs) ?? overfull(lane, window.waiters.countOf(claimant));
    if (setback) return Promise.resolve(setback);
    return abortable(signal, (resolve) => {
      const waiter = { claimant, patienceMs, resolve };
      window.waiters.push(claimant, waiter);
      return () => window.waiters.remove(claimant, waiter);
    });
  }

  *waiting(): Iterable<[lane: string, count: number]> {
    for (const [lane, { waiters }] of this.#windows) yield [lane, waiters.size];
  }

  stop(): Promise<void> {
    return this.#routine.stop();
  }

  #slots(lane: string): number {
    return this.#presence.census.lanes.get(lane)?.slots ?? 0;
  }

  #place(lane: string, window: Window): Leave {
    let left = false;
    window.taken++;
    return () => {
      if (left) return;
      left = true;
      window.taken--;
      this.#admit(lane, window);
    };
  }

  #admit(lane: string, window: Window): void {
    while (window.waiters.size > 0 && window.taken < this.#slots(lane)) {
      window.waiters.shift()?.resolve(this.#place(lane, window));
    }
  }

  /** The wait counts from when the lane was last served, so a long outage does not delay each request anew. */
  #absence(lane: string, patienceMs: number): Setback | undefined {
    if (this.#slots(lane) > 0) return undefined;
    const outage = outageOf(this.#presence.census, lane);
    if (outage) {
      const message = `The local server of node ${outage.name} cannot be used: ${outage.down}.`;
      return { kind: 'absent', problem: { status: 502, code: 'node_down', message } };
    }
    if (Date.now() - (this.#servedAt.get(lane) ?? this.#startedAt) < patienceMs) return undefined;
    return { kind: 'absent', problem: { status: 503, code: 'not_served', message: `No executor serves ${lane}.` } };
  }

  #review(): void {
    for (const lane of this.#presence.census.lanes.keys()) this.#servedAt.set(lane, Date.now());
    for (const [lane, window] of this.#windows) {
      this.#admit(lane, window);
      if (this.#slots(lane) > 0) continue;
      for (const waiter of [...window.waiters]) {
        const setback = this.#absence(lane, waiter.patienceMs);
        if (!setback) continue;
        window.waiters.remove(waiter.claimant, waiter);
        waiter.resolve(setback);
      }
    }
  }
}

function overfull(lane: string, waiting: number): Setback | undefined {
  if (waiting < MAX_WAITING) return undefined;
  const message = `This client already has ${MAX_WAITING} requests waiting for ${lane}.`;
  return { kind: 'busy', problem: { status: 429, code: 'lane_full', message, retryAfterMs: 1000 } };
}
