import { blend } from './claim.ts';
import type { Use } from './node-cache.ts';

/** Slots are kept only while at least this many of the answered conversations come back in time. */
const LIKELY = 0.5;

/** The conversations that were just answered, and may be back in a moment with their next turn. */
export class FollowUps {
  readonly #expected = new Map<Use, { until: number; tokens: number }>();
  #returnShare = LIKELY;

  get likely(): boolean {
    return this.#returnShare >= LIKELY;
  }

  expect(use: Use, tokens: number, withinMs: number, now: number): void {
    this.#expire(now);
    this.#expected.set(use, { until: now + withinMs, tokens });
  }

  arrived(use: Use | undefined, now: number): void {
    this.#expire(now);
    if (use && this.#expected.delete(use)) this.#returnShare = blend(this.#returnShare, 1);
  }

  /** The size of each prompt that a slot should be kept for. */
  awaited(now: number): number[] {
    this.#expire(now);
    return this.likely ? [...this.#expected.values()].map(({ tokens }) => tokens) : [];
  }

  #expire(now: number): void {
    for (const [use, { until }] of this.#expected) {
      if (until > now) continue;
      this.#expected.delete(use);
      this.#returnShare = blend(this.#returnShare, 0);
    }
  }
}
