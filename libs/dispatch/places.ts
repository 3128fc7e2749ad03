import type { Signal } from '../common/cancellation.ts';
import { Roster } from '../common/roster.ts';
import { Routine } from '../common/routine.ts';
import { outageOf } from '../fleet/census.ts';
import { Claims } from '../fleet/claims.ts';
import { Desk } from '../fleet/desk.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { Presence } from '../fleet/presence.ts';
import type { Claim, Grant, Result } from '../scheduling/claim.ts';
import type { StatedLimits } from '../scheduling/stated-limits.ts';
import { warner } from '../telemetry/log.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { exportNodeMetrics } from './node-metrics.ts';
import { outwaited, refused } from './setbacks.ts';
import type { Setback } from './types.ts';

const REVIEW_MS = 100;
/** For this long after its last queue, a lane counts as one in which the order of claims matters. */
const CONTENDED_MS = 60_000;

export interface Terms {
  /** How long the lane may be unserved. */
  patienceMs: number;
  /** How long it may be busy, after which the next route is tried. */
  limitMs?: number;
  signal: Signal;
  /** The place is needed for a live request. */
  recalled(): void;
}

interface Waiter {
  since: number;
  patienceMs: number;
  giveUp(setback: Setback): void;
}

/**
 * Keeps lanes short. An attempt enters a lane only with a grant from the scheduler. Until then it waits here, where it
 * holds no money and takes no room in Redis.
 */
export class Places {
  readonly #presence: Presence;
  readonly #desk: Desk;
  readonly #claims: Claims;
  readonly #waiters = new Map<string, Roster<string, Waiter>>();
  readonly #servedAt = new Map<string, number>();
  readonly #queuedAt = new Map<string, number>();
  readonly #startedAt = Date.now();
  readonly #routine: Routine;

  constructor(fleet: Fleet, metrics: Metrics) {
    const { presence, log } = fleet.link;
    this.#presence = presence;
    this.#desk = new Desk(fleet);
    exportNodeMetrics(metrics, () => this.#desk.seats());
    this.#claims = new Claims(fleet.link);
    this.#routine = new Routine(
      REVIEW_MS,
      async () => this.#review(),
      warner(log, 'cannot review the waiting requests'),
    );
    presence.on('change', () => this.#routine.run());
  }

  /** A grant must be given back with `leave`. Rejects with the signal's reason. */
  enter(claim: Claim, terms: Terms): Grant | Setback | Promise<Grant | Setback> {
    terms.signal.throwIfAborted();
    const absence = this.#absence(claim.lane, terms.patienceMs);
    if (absence) return absence;
    let verdict: Grant | Setback | undefined;
    let decide = (early: Grant | Setback): void => {
      verdict = early;
    };
    this.#claims.submit(claim, {
      granted: (grant) => decide(grant),
      refused: (refusal) => {
        this.leave(claim.id);
        decide(refused(claim, refusal, terms.limitMs !== undefined));
      },
      recalled: terms.recalled,
    });
    if (verdict) return verdict;
    return this.#wait(claim, terms, (late) => {
      decide = late;
    });
  }

  begun(id: string, limits: StatedLimits | undefined): void {
    this.#claims.begun(id, limits);
  }

  /** Safe to call twice. */
  leave(id: string, result?: Result): void {
    this.#claims.release(id, result);
  }

  /** Whether there is a choice of node or of order, which a request's prefixes could inform. */
  hasChoice(lane: string): boolean {
    const executors = this.#presence.census.lanes.get(lane)?.executors ?? 0;
    return executors > 1 || Date.now() - (this.#queuedAt.get(lane) ?? 0) < CONTENDED_MS;
  }

  *waiting(): Iterable<{ lane: string; count: number; oldestMs: number }> {
    for (const [lane, waiters] of this.#waiters) {
      const [oldest] = waiters.values();
      yield { lane, count: waiters.size, oldestMs: oldest ? Date.now() - oldest.since : 0 };
    }
  }

  async stop(): Promise<void> {
    await Promise.all([this.#routine.stop(), this.#desk.close()]);
  }

  #wait(
    claim: Claim,
    terms: Terms,
    listen: (decide: (verdict: Grant | Setback) => void) => void,
  ): Promise<Grant | Setback> {
    const { patienceMs, limitMs, signal } = terms;
    const waiters = this.#waiters.get(claim.lane) ?? new Roster<string, Waiter>();
    this.#waiters.set(claim.lane, waiters);
    this.#queuedAt.set(claim.lane, Date.now());
    return new Promise((resolve, reject) => {
      const stopWaiting = (): void => {
        waiters.delete(claim.id);
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
      };
      const abort = (): void => {
        stopWaiting();
        this.leave(claim.id);
        reject(signal.reason);
      };
      const giveUp = (setback: Setback): void => {
        stopWaiting();
        this.leave(claim.id);
        resolve(setback);
      };
      const waiter: Waiter = { since: Date.now() - claim.waitedMs, patienceMs, giveUp };
      const timer =
        limitMs === undefined ? undefined : setTimeout(giveUp, limitMs - claim.waitedMs, outwaited(claim, limitMs));
      waiters.set(claim.id, waiter);
      signal.addEventListener('abort', abort);
      listen((verdict) => {
        stopWaiting();
        resolve(verdict);
      });
    });
  }

  /** The wait counts from when the lane was last served, so a long outage does not delay each request anew. */
  #absence(lane: string, patienceMs: number): Setback | undefined {
    const { census } = this.#presence;
    if (census.lanes.has(lane)) return undefined;
    const outage = outageOf(census, lane);
    if (outage) {
      const message = `The local server of node ${outage.name} cannot be used: ${outage.down}.`;
      return { kind: 'absent', problem: { status: 502, code: 'node_down', message } };
    }
    if (Date.now() - (this.#servedAt.get(lane) ?? this.#startedAt) < patienceMs) return undefined;
    return { kind: 'absent', problem: { status: 503, code: 'not_served', message: `No executor serves ${lane}.` } };
  }

  #review(): void {
    const { lanes } = this.#presence.census;
    for (const lane of lanes.keys()) this.#servedAt.set(lane, Date.now());
    for (const [lane, waiters] of this.#waiters) {
      for (const waiter of lanes.has(lane) ? [] : waiters.values()) {
        const setback = this.#absence(lane, waiter.patienceMs);
        if (setback) waiter.giveUp(setback);
      }
    }
  }
}
