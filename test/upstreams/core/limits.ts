import type { Exchange } from './exchange.ts';
import { Refusal } from './refusal.ts';

export interface LimitOptions {
  requests?: number;
  tokens?: number;
  /** How long an empty allowance takes to fill again. Default: a minute. */
  windowMs?: number;
}

export type LimitHeaders = (unit: string, limit: number, remaining: number, resetMs: number) => Record<string, string>;

/** Request and token limits as buckets that refill evenly, which is how both large providers enforce theirs. */
export class Limits {
  /** Calls answered with a 429. */
  refused = 0;
  readonly #buckets: { unit: 'requests' | 'tokens'; limit: number; level: number; perMs: number }[];
  readonly #headers: LimitHeaders;
  #filledAtMs = performance.now();

  constructor({ windowMs = 60_000, ...limits }: LimitOptions, headers: LimitHeaders) {
    this.#headers = headers;
    this.#buckets = (['requests', 'tokens'] as const).flatMap((unit) => {
      const limit = limits[unit];
      return limit === undefined ? [] : [{ unit, limit, level: limit, perMs: limit / windowMs }];
    });
  }

  admit(exchange: Exchange, tokens: number): void {
    const cost = { requests: 1, tokens };
    const nowMs = performance.now();
    for (const bucket of this.#buckets) {
      bucket.level = Math.min(bucket.limit, bucket.level + (nowMs - this.#filledAtMs) * bucket.perMs);
    }
    this.#filledAtMs = nowMs;

    const short = this.#buckets.filter(({ unit, level }) => level < cost[unit]);
    for (const bucket of this.#buckets) {
      if (short.length === 0) bucket.level -= cost[bucket.unit];
      const resetMs = Math.ceil((bucket.limit - bucket.level) / bucket.perMs);
      exchange.setHeaders(this.#headers(bucket.unit, bucket.limit, Math.floor(bucket.level), resetMs));
    }
    if (short.length === 0) return;
    this.refused++;
    const waitMs = Math.max(...short.map(({ unit, level, perMs }) => (cost[unit] - level) / perMs));
    throw new Refusal(429, `Rate limit reached for ${short[0]!.unit}.`, {
      code: 'rate_limit_exceeded',
      headers: { 'retry-after': String(Math.ceil(waitMs / 1000)) },
    });
  }
}
