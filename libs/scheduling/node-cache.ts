import { LRUCache } from 'lru-cache';
import { promptTotal } from '../pricing/cost.ts';
import type { Usage } from '../pricing/types.ts';
import type { PrefixHash } from '../protocol/prefix.ts';

const MAX_PREFIXES = 10_000;
const MAX_USES = 1000;
/** A prompt counts as warm when this much of it is. */
export const WARM_SHARE = 0.25;

/** One prompt that the node was sent. */
export interface Use {
  /** The distinct tokens that have been used since. */
  depth: number;
}

/** How much of a prompt a node has seen, and how large a cache would have to be to have half of that still. */
export interface Match {
  tokens: number;
  distance: number;
  use?: Use;
}

const NO_MATCH: Match = { tokens: 0, distance: 0 };

/**
 * What one model on one node probably has in its prefix cache, which drops what was used longest ago. Its size is
 * learned, as the distance past which the node stops reporting cached tokens for a prefix that it has seen.
 */
export class NodeCache {
  /** In estimated tokens. */
  size = Infinity;
  /** The last use of each prefix. Made at the first, as most models never need it. */
  #lastUse: LRUCache<string, Use> | undefined;
  /** Newest last. */
  #uses: Use[] = [];
  /** Some servers cache, but always report 0. */
  #reportsHits = false;

  match(prefixes: readonly PrefixHash[]): Match {
    const lastUse = this.#lastUse;
    // Every use stores the shortest prefix, so one look-up settles most cold prompts.
    if (!lastUse?.has(prefixes[0]?.hash ?? '')) return NO_MATCH;
    const { hash, tokens } = prefixes.findLast((prefix) => lastUse.has(prefix.hash)) as PrefixHash;
    const use = lastUse.peek(hash) as Use;
    return { tokens, distance: use.depth + tokens / 2, use };
  }

  /** Whether a match is recent enough to be in the cache still. */
  holds({ distance }: Match): boolean {
    return distance <= this.size;
  }

  /** Notes a prompt, and gives the match as it was before. */
  use(prefixes: readonly PrefixHash[]): { before: Match; use: Use } {
    const before = this.match(prefixes);
    const tokens = prefixes.at(-1)?.tokens ?? 0;
    const matched = before.use ? this.#uses.lastIndexOf(before.use) : -1;
    // What the prompt shares with an earlier one was already above the uses before that one.
    for (const [index, older] of this.#uses.entries()) older.depth += index > matched ? tokens : tokens - before.tokens;
    const use: Use = { depth: 0 };
    if (this.#uses.push(use) > MAX_USES) this.#uses.shift();
    this.#lastUse ??= new LRUCache({ max: MAX_PREFIXES });
    for (const { hash } of prefixes.toReversed()) this.#lastUse.set(hash, use);
    return { before, use };
  }

  learn(expected: Match, promptTokens: number, usage: Usage): void {
    this.#reportsHits ||= usage.cacheRead > 0;
    const share = expected.tokens / promptTokens;
    if (!this.#reportsHits || share < WARM_SHARE) return;
    if (usage.cacheRead >= (share / 2) * promptTotal(usage)) {
      this.size = Math.max(this.size, expected.distance);
    } else if (expected.distance > promptTokens && expected.distance < this.size) {
      // A nearer miss means only that the call before it was still being prefilled.
      this.size = this.size === Infinity ? expected.distance : (this.size + expected.distance) / 2;
    }
  }

  clear(): void {
    this.#lastUse = undefined;
    this.#uses = [];
  }
}
