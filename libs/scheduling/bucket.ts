export const MINUTE_MS = 60_000;

/** An allowance that refills evenly, from empty to `limit` in `windowMs`. It can be overdrawn. */
export class Bucket {
  limit: number;
  windowMs = MINUTE_MS;
  #level: number;
  #at: number;

  constructor(limit: number, now: number) {
    this.limit = limit;
    this.#level = limit;
    this.#at = now;
  }

  get perMs(): number {
    return this.limit / this.windowMs;
  }

  level(now: number): number {
    return Math.min(this.limit, this.#level + (now - this.#at) * this.perMs);
  }

  set(level: number, now: number): void {
    this.#level = level;
    this.#at = now;
  }

  /** A negative amount gives some back. */
  take(amount: number, now: number): void {
    this.set(this.level(now) - amount, now);
  }

  /** More than the limit counts as the limit, or it would wait for ever. */
  has(amount: number, now: number): boolean {
    return this.level(now) >= Math.min(amount, this.limit);
  }

  /** How long until `count` takers of `amount` each have had it. */
  waitMs(amount: number, count: number, now: number): number {
    return Math.max(0, ((count - 1) * amount + Math.min(amount, this.limit) - this.level(now)) / this.perMs);
  }
}

/** The bucket for a configured limit, which may have been set, changed or lifted since `known` was made. */
export function bucketFor(limit: number | undefined, known: Bucket | undefined, now: number): Bucket | undefined {
  if (limit === undefined) return undefined;
  const bucket = known ?? new Bucket(limit, now);
  bucket.limit = limit;
  return bucket;
}
