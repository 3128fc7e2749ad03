import { LRUCache } from 'lru-cache';
import type { Claim, Entry, Grant, Result } from './claim.ts';
import type { Flow } from './fair-queue.ts';
import { Pacer, type Receipt } from './pacer.ts';
import type { Choice, Pool } from './pool.ts';
import { PromptCaches } from './prompt-caches.ts';
import type { StatedLimits } from './stated-limits.ts';

/** Callers choose a provider's model names, so the number of routes needs a bound. */
const MAX_ROUTES = 1000;

/** Places at providers: within each route's limits, and one call ahead of those that share its prefix. */
export class ProviderPool implements Pool {
  readonly caches = new PromptCaches();
  readonly #pacers = new LRUCache<string, Pacer>({ max: MAX_ROUTES });
  readonly #receipts = new Map<Entry, Receipt>();

  arrive({ claim }: Entry, now: number): boolean {
    this.caches.see(claim, now);
    return claim.caching !== undefined && !this.caches.mustFollow(claim, now);
  }

  choose(flows: readonly Flow[], now: number): Choice | undefined {
    // Small claims of later flows must not keep using up what a large one is waiting for.
    const paced = new Set<string>();
    for (const flow of flows) {
      if (paced.has(flow.head.claim.route)) continue;
      for (const entry of flow.candidates()) {
        if (this.#follows(entry, now)) continue;
        if (this.#pacer(entry.claim, now).allows(entry.claim, now)) return { entry };
        paced.add(entry.claim.route);
        break;
      }
    }
    return undefined;
  }

  chooseAlone(entry: Entry, now: number): Choice | undefined {
    return !this.#follows(entry, now) && this.#pacer(entry.claim, now).allows(entry.claim, now) ? { entry } : undefined;
  }

  waitMs(claim: Claim, ahead: number, now: number): number {
    return this.#pacer(claim, now).waitMs(claim, ahead, now);
  }

  take({ entry }: Choice, now: number): Grant {
    const receipt = this.#pacer(entry.claim, now).take(entry.claim, now);
    if (receipt) this.#receipts.set(entry, receipt);
    return this.caches.take(entry.claim, now);
  }

  /** A stream's first content has come. */
  begun(entry: Entry, limits: StatedLimits | undefined, now: number): void {
    this.#pacer(entry.claim, now).hear(limits, this.#receipts.get(entry), now);
    this.caches.begun(entry.claim, now);
  }

  release(entry: Entry, result: Result | undefined, now: number): void {
    const pacer = this.#pacer(entry.claim, now);
    const receipt = this.#receipts.get(entry);
    if (result?.end === 'answered' || result?.limits) pacer.hear(result.limits, receipt, now);
    pacer.release(entry.claim, receipt, result, now);
    this.#receipts.delete(entry);
    this.caches.release(entry.claim, result, now);
  }

  #follows({ claim, since }: Entry, now: number): boolean {
    return now - since < claim.maxWaitMs && this.caches.mustFollow(claim, now);
  }

  #pacer({ route }: Claim, now: number): Pacer {
    const known = this.#pacers.get(route);
    if (known) return known;
    const pacer = new Pacer(now);
    this.#pacers.set(route, pacer);
    return pacer;
  }
}
