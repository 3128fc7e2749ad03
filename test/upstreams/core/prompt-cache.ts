import { LRUCache } from 'lru-cache';
import type { PromptUsage } from './answer.ts';
import { blockHashes, digest, type Prompt, promptTokens, tokensOf } from './prompt.ts';

const LIFETIME_MS = { '5m': 300_000, '1h': 3_600_000 };
const LOOKBACK_BLOCKS = 20;
const AUTOMATIC_BLOCK_TOKENS = 128;

export interface Lookup {
  usage: PromptUsage;
  /** Makes what this request writes readable. Called when its answer starts. */
  commit(): void;
}

/** A provider's prompt cache. A hit renews an entry's lifetime. */
export class PromptCache {
  readonly #entries = new LRUCache<string, { lifetimeMs: number; expiresAtMs: number }>({ max: 100_000 });
  readonly #minTokens: number;
  readonly #clock: () => number;

  constructor(minTokens: number, clock: () => number) {
    this.#minTokens = minTokens;
    this.#clock = clock;
  }

  /** OpenAI's rule: every long enough prompt is cached, in steps of 128 tokens. */
  automatic(prompt: Prompt, chargeWrites: boolean): Lookup {
    const total = promptTokens(prompt);
    const hashes = total < this.#minTokens ? [] : blockHashes(prompt, AUTOMATIC_BLOCK_TOKENS);
    const miss = hashes.findIndex((hash) => !this.#hit(hash));
    const matched = (miss < 0 ? hashes.length : miss) * AUTOMATIC_BLOCK_TOKENS;
    const cacheRead = matched < this.#minTokens ? 0 : matched;
    const cacheWrite = chargeWrites ? hashes.length * AUTOMATIC_BLOCK_TOKENS - cacheRead : 0;
    return {
      usage: { input: total - cacheRead - cacheWrite, cacheRead, cacheWrite },
      commit: () => {
        for (const hash of hashes) this.#store(hash, LIFETIME_MS[chargeWrites ? '1h' : '5m']);
      },
    };
  }

  /** Anthropic's rule: entries end at markers, and each marker looks a few blocks back for an earlier entry. */
  marked(prompt: Prompt): Lookup {
    let hash = prompt.model;
    let tokens = 0;
    const prefixes = prompt.segments.map(({ text, marker }, index) => {
      hash = digest(hash + text);
      tokens += tokensOf(text);
      return { hash, tokens, marker, index };
    });
    const marked = prefixes.filter((prefix) => prefix.marker && prefix.tokens >= this.#minTokens);
    const reachable = marked.flatMap(({ index }) =>
      prefixes.slice(Math.max(0, index + 1 - LOOKBACK_BLOCKS), index + 1),
    );
    const cacheRead = Math.max(0, ...reachable.filter((prefix) => this.#hit(prefix.hash)).map((hit) => hit.tokens));
    const longEnd = Math.max(cacheRead, marked.findLast(({ marker }) => marker === '1h')?.tokens ?? 0);
    const end = marked.at(-1)?.tokens ?? 0;
    return {
      usage: { input: tokens - end, cacheRead, cacheWriteLong: longEnd - cacheRead, cacheWrite: end - longEnd },
      commit: () => {
        for (const prefix of marked) if (!this.#hit(prefix.hash)) this.#store(prefix.hash, LIFETIME_MS[prefix.marker!]);
      },
    };
  }

  #hit(hash: string): boolean {
    const entry = this.#entries.get(hash);
    if (!entry || entry.expiresAtMs <= this.#clock()) return false;
    this.#store(hash, entry.lifetimeMs);
    return true;
  }

  #store(hash: string, lifetimeMs: number): void {
    this.#entries.set(hash, { lifetimeMs, expiresAtMs: this.#clock() + lifetimeMs });
  }
}
