import { promptTotal } from '../pricing/cost.ts';
import type { Claim, Entry, Result } from './claim.ts';
import { FollowUps } from './follow-ups.ts';
import { type Match, NodeCache, type Use } from './node-cache.ts';

/** Until a node has measured its own. */
const ASSUMED_PREFILL_TOKEN_MS = 0.2;
/** With each answer, a past peak counts for this much of what it did. */
const PEAK_DECAY = 0.98;

/** A slot waits for a conversation's next turn for this part of the last one at most, or this long. */
const FOLLOW_UP = { share: 0.25, ms: 100 };

/**
 * Telling another process that a slot is free, and getting its next call there, takes some milliseconds. Where answers
 * are so short that this counts, and while they keep ending with more waiting, some calls are sent ahead.
 */
const AHEAD = { answerMs: 500, share: 0.5 };

/** A model as one node offers it. */
export interface Offer {
  id: string;
  slots: number;
  loaded: boolean;
  /** Tokens that all slots share. When running requests together pass it, every one of them dies. */
  poolTokens?: number;
  loadMs?: number;
  /** The models that stay in memory when this one loads. */
  loadsBeside?: readonly string[];
  prefillTokenMs?: number;
  /** Its calls make no progress. */
  stalled?: boolean;
}

/** What has been asked of a seat so far. */
export interface Tally {
  loads: number;
  promptTokens: number;
  /** The part of them that the server's cache had. */
  cachedTokens: number;
}

/** One model on one node. */
export class Seat {
  offer: Offer;
  /** In memory, or on its way. */
  resident = false;
  /** When its last call ended, and the class of that call. */
  usedAt = -Infinity;
  usedBy = 0;
  readonly cache = new NodeCache();
  readonly running = new Map<Entry, { tokens: number; before?: Match; use?: Use }>();
  readonly followUps = new FollowUps();
  readonly tally: Tally = { loads: 0, promptTokens: 0, cachedTokens: 0 };
  #heldTokens = 0;
  #aheadUntil = 0;
  #peakOutputTokens = 0;
  /** Real prompt tokens for each estimated one, where that is more than 1. */
  #peakDensity = 1;

  constructor(offer: Offer) {
    this.offer = offer;
  }

  get freeSlots(): number {
    return Math.max(0, this.offer.slots - this.running.size);
  }

  /** An answer has ended while others were waiting. */
  turnedOver(tookMs: number, now: number): void {
    this.#aheadUntil = tookMs < AHEAD.answerMs ? now + tookMs : 0;
  }

  takesAhead(now: number): boolean {
    return now < this.#aheadUntil && this.running.size < Math.ceil(this.offer.slots * (1 + AHEAD.share));
  }

  prefillMs(tokens: number): number {
    return tokens * (this.offer.prefillTokenMs ?? ASSUMED_PREFILL_TOKEN_MS);
  }

  /** Whether the shared pool has room. A call that would run alone always fits: the server judges that one. */
  fits(claim: Claim): boolean {
    const { poolTokens } = this.offer;
    return (
      poolTokens === undefined || this.running.size === 0 || this.#heldTokens + this.#tokensOf(claim) <= poolTokens
    );
  }

  /** Whether a cold prompt would take neither the slot nor the cached prefix of a conversation that is under way. */
  welcomes({ promptTokens }: Claim, now: number): boolean {
    const awaited = this.followUps.awaited(now);
    if (!this.followUps.likely) return true;
    const active = [...awaited, ...[...this.running.keys()].map(({ claim }) => claim.promptTokens)];
    if (active.length === 0) return true;
    return (
      active.length < this.offer.slots && active.reduce((sum, tokens) => sum + tokens, promptTokens) <= this.cache.size
    );
  }

  take(entry: Entry): void {
    const { claim } = entry;
    const tokens = this.#tokensOf(claim);
    this.#heldTokens += tokens;
    this.running.set(entry, { tokens, ...(claim.prefixes && this.cache.use(claim.prefixes)) });
  }

  release(entry: Entry, result: Result | undefined, now: number): void {
    const { claim } = entry;
    const { tokens = 0, before, use } = this.running.get(entry) ?? {};
    this.running.delete(entry);
    this.#heldTokens -= tokens;
    this.usedAt = now;
    this.usedBy = claim.rank;
    if (use && result?.end === 'answered') {
      const patienceMs = Math.max((now - (entry.grantedAt ?? now)) * FOLLOW_UP.share, FOLLOW_UP.ms);
      this.followUps.expect(use, claim.promptTokens, Math.min(patienceMs, this.prefillMs(claim.promptTokens)), now);
    }
    const usage = result?.usage;
    if (!usage) return;
    this.#peakOutputTokens = Math.max(usage.output, this.#peakOutputTokens * PEAK_DECAY);
    if (usage.estimated) return;
    this.tally.promptTokens += promptTotal(usage);
    this.tally.cachedTokens += usage.cacheRead;
    if (before) this.cache.learn(before, claim.promptTokens, usage);
    // In a short prompt, the template is most of the count.
    const density = promptTotal(usage) / Math.max(claim.promptTokens, 1000);
    this.#peakDensity = Math.max(1, density, this.#peakDensity * PEAK_DECAY);
  }

  /** An allowance that the pool could not hold anyway says nothing of the answer, so recent answers stand in for it. */
  #tokensOf({ promptTokens, outputTokens = Infinity, alone }: Claim): number {
    const { poolTokens, slots } = this.offer;
    const prompt = Math.ceil(promptTokens * this.#peakDensity);
    if (poolTokens === undefined) return prompt;
    if (alone) return poolTokens;
    if (prompt + outputTokens <= poolTokens) return prompt + outputTokens;
    return prompt + Math.ceil(Math.max(this.#peakOutputTokens, poolTokens / Math.max(1, slots) / 2));
  }
}
