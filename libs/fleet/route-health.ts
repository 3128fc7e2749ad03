import { Routine } from '../common/routine.ts';
import { warner } from '../telemetry/log.ts';
import type { Link } from './link.ts';

const POLL_MS = 2000;
const FAILURES_TO_SKIP = 5;
const PROBE_EVERY_MS = 5000;
/** The counts are dropped when no route has failed for this long. */
const FORGET_MS = 600_000;
/** Some servers put a point in time in Retry-After, which would close the route for decades. */
const LONGEST_PAUSE_MS = 300_000;
/** Callers choose a provider's model names, so the number of routes on record needs a bound. */
const MAX_ROUTES = 1000;

/** What the whole fleet knows of its routes: which keep failing, and which asked to be left alone for a while. */
export class RouteHealth {
  readonly #link: Link;
  readonly #routine: Routine;
  readonly #warn: (error: unknown) => void;
  #failures = new Map<string, number>();
  readonly #pausedUntil = new Map<string, number>();

  constructor(link: Link) {
    this.#link = link;
    this.#warn = warner(link.log, "cannot share routes' health");
    this.#routine = new Routine(POLL_MS, () => this.#read(), this.#warn);
    link.notices.on('health', () => this.#routine.run());
    this.#routine.run();
  }

  isFailing(route: string): boolean {
    return (this.#failures.get(route) ?? 0) >= FAILURES_TO_SKIP;
  }

  /** Whether the caller's request may be the one that finds out if a failing route is back. */
  async takeProbe(route: string): Promise<boolean> {
    const { redis, keys } = this.#link.store;
    return (await redis.set(keys.probe(route), '', 'PX', PROBE_EVERY_MS, 'NX').catch(() => 'OK')) === 'OK';
  }

  failed(route: string): void {
    const count = (this.#failures.get(route) ?? 0) + 1;
    if (count === 1 && this.#failures.size >= MAX_ROUTES) return;
    this.#failures.set(route, count);
    if (count === FAILURES_TO_SKIP) this.#link.log.warn({ route }, 'a route keeps failing and is now tried last');
    const { redis, keys } = this.#link.store;
    const writes = redis.multi().hincrby(keys.failures, route, 1).pexpire(keys.failures, FORGET_MS);
    this.#share(writes.set(keys.probe(route), '', 'PX', PROBE_EVERY_MS).exec());
  }

  succeeded(route: string): void {
    const { redis, keys } = this.#link.store;
    if (this.#failures.delete(route)) this.#share(redis.hdel(keys.failures, route));
  }

  /** How much longer the route must be left alone; 0 if it is open. */
  pauseMs(route: string): number {
    const until = this.#pausedUntil.get(route);
    return until === undefined ? 0 : Math.max(0, until - Date.now());
  }

  pause(route: string, askedMs: number): void {
    const ms = Math.min(askedMs, LONGEST_PAUSE_MS);
    if (ms <= this.pauseMs(route)) return;
    const { redis, keys } = this.#link.store;
    const now = Date.now();
    this.#pausedUntil.set(route, now + ms);
    const writes = redis.multi().zremrangebyscore(keys.pauses, 0, now);
    this.#share(writes.zadd(keys.pauses, 'GT', now + ms, route).exec());
  }

  stop(): Promise<void> {
    return this.#routine.stop();
  }

  #share(write: Promise<unknown>): void {
    write.then(() => this.#link.notices.post('health')).catch(this.#warn);
  }

  async #read(): Promise<void> {
    const { redis, keys } = this.#link.store;
    const now = Date.now();
    const [failures, pauses] = await Promise.all([
      redis.hgetall(keys.failures),
      redis.zrangebyscore(keys.pauses, now, '+inf', 'WITHSCORES'),
    ]);
    this.#failures = new Map(Object.entries(failures).map(([route, count]) => [route, Number(count)]));
    for (const [route, until] of this.#pausedUntil) if (until < now) this.#pausedUntil.delete(route);
    for (let i = 0; i < pauses.length; i += 2) {
      const route = pauses[i] as string;
      this.#pausedUntil.set(route, Math.max(Number(pauses[i + 1]), this.#pausedUntil.get(route) ?? 0));
    }
  }
}
