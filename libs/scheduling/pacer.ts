import { promptTotal } from '../pricing/cost.ts';
import { Bucket, bucketFor, MINUTE_MS } from './bucket.ts';
import { blend, type Claim, expectedTokens, type Result } from './claim.ts';
import { type StatedLimit, type StatedLimits, UNITS, type Unit } from './stated-limits.ts';

/** The part of a stated limit that is left alone, because calls do not arrive in the order in which they leave. */
const MARGIN = 0.05;
/** Until a route's first response tells its limits, calls leave a few at a time. */
const FIRST_CALLS = { limit: 8, windowMs: 160 };
/** A reset that would make the window shorter than this is more likely a wrong clock. */
const SHORTEST_WINDOW_MS = 500;
/** A call may reach the provider after one that left up to this much later, as through another executor. */
const OVERTAKING_MS = 1000;
/**
 * Only a response can correct a stated limit, so one that has let nothing through for this long is put to the test. One
 * that responses have not repeated for this long is dropped.
 */
const DOUBT_MS = 5 * MINUTE_MS;

type Amounts = Record<Unit, number>;
type Need = [bucket: Bucket, cost: number, spare: number];

const isMet = (needs: readonly Need[], now: number): boolean =>
  needs.every(([bucket, cost, spare]) => bucket.has(cost + spare, now));

/** Where the totals stood when one call had been charged. */
export interface Receipt {
  at: number;
  costs: Amounts;
  totals: Amounts;
  /** What each allowance was charged. */
  charges: readonly Need[];
  /** It went against the stated limits, and its response replaces all that was known of them. */
  tests: boolean;
}

/**
 * One route's limits. Each call is charged an estimate when it leaves. A response says what was really left when its
 * call arrived, and from that and the charges since, the allowance is worked out afresh.
 */
export class Pacer {
  readonly #stated = new Map<Unit, Bucket>();
  readonly #windowKnown = new Set<Unit>();
  /** Calls whose response has not begun. */
  readonly #unheard = new Set<Receipt>();
  #requests: Bucket | undefined;
  #tokens: Bucket | undefined;
  #firstCalls: Bucket | undefined;
  #totals: Amounts = { requests: 0, tokens: 0, 'input-tokens': 0, 'output-tokens': 0 };
  #newestHeard = 0;
  #takenAt: number;
  #statedAt = Infinity;
  #outputTokens: number | undefined;

  constructor(now: number) {
    this.#takenAt = now;
    this.#firstCalls = Object.assign(new Bucket(FIRST_CALLS.limit, now), FIRST_CALLS);
  }

  /** Set once a response has shown that there is nothing to pace. */
  #free(claim: Claim): boolean {
    return !this.#firstCalls && this.#stated.size === 0 && !claim.routeLimits;
  }

  allows(claim: Claim, now: number): boolean {
    return this.#free(claim) || isMet(this.#needs(claim, now), now);
  }

  /** How long a claim would wait behind `ahead` others like it. Tokens are overestimated, so only half of them count. */
  waitMs(claim: Claim, ahead: number, now: number): number {
    if ((this.#firstCalls && !claim.routeLimits) || this.#free(claim)) return 0;
    const waits = this.#needs(claim, now).map(([bucket, cost]) => bucket.waitMs(Math.ceil(cost / 2), ahead + 1, now));
    return Math.max(0, ...waits);
  }

  take(claim: Claim, now: number): Receipt | undefined {
    const quiet = this.#isQuiet(now);
    this.#takenAt = now;
    if (this.#free(claim)) return undefined;
    const charges = this.#needs(claim, now);
    const tests = quiet && !isMet(charges, now);
    for (const [bucket, cost] of charges) bucket.take(cost, now);
    const costs = this.#costs(claim);
    this.#totals = { ...this.#totals };
    for (const unit of UNITS) this.#totals[unit] += costs[unit];
    const receipt = { at: now, costs, totals: this.#totals, charges, tests };
    this.#unheard.add(receipt);
    return receipt;
  }

  /** The response to a call has begun. */
  hear(limits: StatedLimits | undefined, receipt: Receipt | undefined, now: number): void {
    this.#firstCalls = undefined;
    const tested = receipt !== undefined && this.#unheard.delete(receipt) && receipt.tests;
    if (limits) this.#statedAt = now;
    if (tested || now - this.#statedAt >= DOUBT_MS) {
      this.#stated.clear();
      this.#windowKnown.clear();
    }
    const { at, totals } = receipt ?? { at: now, totals: this.#totals };
    if (!limits || totals.requests < this.#newestHeard) return;
    this.#newestHeard = totals.requests;
    const overtaken = [...this.#unheard].filter(
      (other) => other.totals.requests < totals.requests && at - other.at < OVERTAKING_MS,
    );
    for (const unit of UNITS) {
      const stated = limits[unit];
      if (!stated) continue;
      const known = this.#stated.get(unit);
      const bucket = known ?? new Bucket(stated.limit, now);
      this.#stated.set(unit, bucket);
      bucket.limit = stated.limit;
      this.#learnWindow(unit, bucket, stated);
      const refilled = stated.remaining + (limits.ageMs ?? now - at) * bucket.perMs;
      const most = Math.min(stated.limit, refilled - (this.#totals[unit] - totals[unit]));
      const least = most - overtaken.reduce((sum, { costs }) => sum + costs[unit], 0);
      bucket.set(known ? Math.min(most, Math.max(least, bucket.level(now))) : least, now);
    }
  }

  release(claim: Claim, receipt: Receipt | undefined, result: Result | undefined, now: number): void {
    const unheard = receipt !== undefined && this.#unheard.delete(receipt);
    if (unheard && !result) {
      // It was never sent, as when its budget could not pay.
      for (const [bucket, cost] of receipt.charges) bucket.take(-cost, now);
      return;
    }
    const usage = result?.usage;
    if (usage && result.end === 'answered') this.#outputTokens = blend(this.#outputTokens, usage.output);
    this.#tokens?.take((usage ? promptTotal(usage) + usage.output : 0) - expectedTokens(claim), now);
  }

  #isQuiet(now: number): boolean {
    return now - this.#takenAt >= DOUBT_MS;
  }

  /** Resets are rounded up and what remains is rounded down, so each reading is an upper bound on the window. */
  #learnWindow(unit: Unit, bucket: Bucket, { limit, remaining, resetMs }: StatedLimit): void {
    const used = limit - remaining - 1;
    if (resetMs === undefined || used < limit / 4) return;
    const windowMs = (resetMs * limit) / used;
    if (windowMs < SHORTEST_WINDOW_MS) return;
    // It may creep up again, so that one wrong reading does not last.
    bucket.windowMs = this.#windowKnown.has(unit) ? Math.min(windowMs, bucket.windowMs * 1.001) : windowMs;
    this.#windowKnown.add(unit);
  }

  #costs(claim: Claim): Amounts {
    const likely = Math.min(
      claim.outputTokens ?? Infinity,
      this.#outputTokens ?? expectedTokens(claim) - claim.promptTokens,
    );
    const output = claim.chargedUpFront ? (claim.outputTokens ?? likely) : likely;
    return {
      requests: 1,
      tokens: claim.promptTokens + output,
      'input-tokens': claim.promptTokens,
      'output-tokens': likely,
    };
  }

  /** A configured limit takes the place of the stated ones of its kind. */
  #needs(claim: Claim, now: number): Need[] {
    this.#requests = bucketFor(claim.routeLimits?.requests_per_minute, this.#requests, now);
    this.#tokens = bucketFor(claim.routeLimits?.tokens_per_minute, this.#tokens, now);
    const costs = this.#costs(claim);
    const needs: Need[] = [];
    if (this.#requests) needs.push([this.#requests, 1, 0]);
    if (this.#tokens) needs.push([this.#tokens, expectedTokens(claim), 0]);
    if (this.#firstCalls && !claim.routeLimits) needs.push([this.#firstCalls, 1, 0]);
    for (const [unit, bucket] of this.#isQuiet(now) ? [] : this.#stated) {
      // No provider charges a call more than its whole limit.
      if (!(unit === 'requests' ? this.#requests : this.#tokens))
        needs.push([bucket, Math.min(costs[unit], bucket.limit), bucket.limit * MARGIN]);
    }
    return needs;
  }
}
