import { promptTotal } from '../pricing/cost.ts';
import type { Usage } from '../pricing/types.ts';
import type { Offer } from './seat.ts';

/** Slow guesses, for a model that has not shown its speed yet. */
const ASSUMED = { loadMs: 120_000, prefillTokenMs: 2, outputTokenMs: 50, outputTokens: 4096 };
/** A silence is a stall when it is this many times what the calls can explain. */
const MARGIN = 4;
/** A stream that has begun cannot move, so it is given up only after this many times that. */
const STREAM_MARGIN = 3;
const LONGEST_QUARANTINE_MS = 300_000;
/** After this long, a limit that the server showed is tried again. */
const RETRY_LIMIT_MS = 60_000;

/** A call to a local model, as far as its timing goes. */
export interface Watched {
  promptTokens: number;
  outputTokens?: number;
  /** The server may show nothing until the answer is whole. */
  silent: boolean;
  sentAt: number;
  /** The model was not in memory when it was sent. */
  cold: boolean;
  firstByteAt?: number;
}

/** Milliseconds for each token, over recent calls. Long calls count for more, so overheads count for less. */
class Speed {
  #ms = 0;
  #tokens = 0;

  get tokenMs(): number | undefined {
    return this.#tokens > 0 ? this.#ms / this.#tokens : undefined;
  }

  add(ms: number, tokens: number): void {
    this.#ms = this.#ms * 0.95 + ms;
    this.#tokens = this.#tokens * 0.95 + tokens;
  }
}

/** An advert changes only when a figure in it really has. */
const coarse = (value: number | undefined): number | undefined => value && 2 ** (Math.round(Math.log2(value) * 2) / 2);

/** What an executor sees of one model on its server: how fast it is, how much it takes, and whether it has hung. */
export class ModelWatch {
  readonly calls = new Set<Watched>();
  /** Set from a call that needs the model loaded until the first sign that it is. */
  loadingSince: number | undefined;
  #loadMs: number | undefined;
  readonly #prefill = new Speed();
  readonly #output = new Speed();
  #heardAt = 0;
  #stalls = 0;
  #stalledUntil = 0;
  #limit = { calls: Infinity, until: 0 };

  sent(call: Watched): void {
    if (this.calls.size === 0) this.#heardAt = call.sentAt;
    if (call.cold) this.loadingSince ??= call.sentAt;
    this.calls.add(call);
  }

  /** Some call got bytes, or is waiting for its own caller to read. */
  heard(now: number): void {
    this.#heardAt = now;
    this.#stalls = 0;
    this.#stalledUntil = 0;
  }

  loaded(now: number): void {
    if (this.loadingSince === undefined) return;
    const tookMs = now - this.loadingSince;
    this.#loadMs = Math.round(((this.#loadMs ?? tookMs) + tookMs) / 2);
    this.loadingSince = undefined;
  }

  ended(call: Watched, usage: Usage | undefined, now: number): void {
    this.calls.delete(call);
    if (this.calls.size === 0) this.loadingSince = undefined;
    if (!usage || usage.estimated || call.cold || call.firstByteAt === undefined) return;
    if (!call.silent) this.#prefill.add(call.firstByteAt - call.sentAt, promptTotal(usage) - usage.cacheRead);
    this.#output.add(now - (call.silent ? call.sentAt : call.firstByteAt), usage.output);
  }

  /** The server refused a call, which has ended, because it had too many. */
  overfull(now: number): void {
    this.#limit = { calls: Math.max(1, this.calls.size), until: now + RETRY_LIMIT_MS };
  }

  /** Which calls the silence has gone on too long for. A stalled model is avoided, for longer each time. */
  judge(leastMs: number, now: number): 'none' | 'unbegun' | 'all' {
    const limitMs = Math.max(leastMs, this.#explainedMs() * MARGIN);
    const silentMs = this.calls.size > 0 ? now - this.#heardAt : 0;
    if (silentMs < limitMs) return 'none';
    if (now >= this.#stalledUntil) this.#stalls++;
    this.#stalledUntil = now + Math.min(leastMs * 2 ** this.#stalls, LONGEST_QUARANTINE_MS);
    return silentMs < limitMs * STREAM_MARGIN ? 'unbegun' : 'all';
  }

  /** Fills in what the configuration left open. */
  describe<T extends Offer>(offer: T, now: number): T {
    return {
      ...offer,
      slots: Math.min(offer.slots, now < this.#limit.until ? this.#limit.calls : Infinity),
      loadMs: offer.loadMs ?? this.#loadMs,
      prefillTokenMs: coarse(this.#prefill.tokenMs),
      stalled: now < this.#stalledUntil || undefined,
    };
  }

  #explainedMs(): number {
    let prefillMs = 0;
    let answerMs = 0;
    for (const { promptTokens, outputTokens = ASSUMED.outputTokens, silent, firstByteAt } of this.calls) {
      if (firstByteAt === undefined) prefillMs += promptTokens * (this.#prefill.tokenMs ?? ASSUMED.prefillTokenMs);
      if (silent) answerMs = Math.max(answerMs, outputTokens * (this.#output.tokenMs ?? ASSUMED.outputTokenMs));
    }
    // Its first load may have come from the page cache, and this one from the disk.
    const loadMs = this.loadingSince === undefined ? 0 : Math.max(this.#loadMs ?? 0, ASSUMED.loadMs / MARGIN);
    return prefillMs + answerMs + loadMs;
  }
}
