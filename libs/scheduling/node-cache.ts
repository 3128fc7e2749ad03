import { LRUCache } from 'lru-cache';
import type { Usage } from '../pricing/types.ts';
import type { PrefixHash } from '../protocol/prefix.ts';
import { promptTokensOf } from './claim.ts';

const MAX_PREFIXES = 10_000;
/** A prompt counts as warm when this much of it is. */
export const WARM_SHARE = 0.25;

/** How much of a prompt a node has seen, and how many tokens it has prefilled since. */
export interface Match {
  tokens: number;
  distance: number;
}

const NO_MATCH: Match = { tokens: 0, distance: 0 };

/**
 * What one model on one node probably has in its prefix cache. The cache's size is not known. It is learned as the
 * distance past which the node stops reporting cached tokens for a prefix that it has seen.
 */
export class NodeCache {
  /** The count of prefilled tokens at each prefix's last use. Made at the first, as most models never need it. */
  #usedAt: LRUCache<string, number> | undefined;
  #prefilledTokens = 0;
  #reach = Infinity;
  /** Some servers cache, but always report 0. */
  #reportsHits = false;

  match(prefixes: readonly PrefixHash[]): Match {
    const usedAt = this.#usedAt;
    // Every use stores the shortest prefix, so one look-up settles most cold prompts.
    if (!usedAt?.has(prefixes[0]?.hash ?? '')) return NO_MATCH;
    const longest = prefixes.findLast(({ hash }) => usedAt.has(hash)) as PrefixHash;
    return { tokens: longest.tokens, distance: this.#prefilledTokens - (usedAt.peek(longest.hash) as number) };
  }

  /** Whether a match is recent enough to be in the cache still. */
  holds({ distance }: Match): boolean {
    return distance <= this.#reach;
  }

  /** Returns the match as it was before this use. */
  use(prefixes: readonly PrefixHash[]): Match {
    const match = this.match(prefixes);
    this.#prefilledTokens += (prefixes.at(-1)?.tokens ?? 0) - (this.holds(match) ? match.tokens : 0);
    this.#usedAt ??= new LRUCache({ max: MAX_PREFIXES });
    for (const { hash } of prefixes.toReversed()) this.#usedAt.set(hash, this.#prefilledTokens);
    return match;
  }

  learn(expected: Match, promptTokens: number, usage: Usage): void {
    this.#reportsHits ||= usage.cacheRead > 0;
    const share = expected.tokens / promptTokens;
    if (!this.#reportsHits || share < WARM_SHARE) return;
    if (usage.cacheRead >= (share / 2) * promptTokensOf(usage)) {
      this.#reach = Math.max(this.#reach, expected.distance);
    } else if (expected.distance > promptTokens && expected.distance < this.#reach) {
      // A nearer miss means only that the call before it was still being prefilled.
      this.#reach = this.#reach === Infinity ? expected.distance : (this.#reach + expected.distance) / 2;
    }
  }

  clear(): void {
    this.#usedAt = undefined;
  }
}
