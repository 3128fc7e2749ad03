import { LRUCache } from 'lru-cache';
import { Latch } from '../core/call.ts';
import type { Exchange } from '../core/exchange.ts';
import { blockHashes, type Prompt, promptTokens } from '../core/prompt.ts';
import { Refusal } from '../core/refusal.ts';
import type { Counters, Model } from './model.ts';

const SILENCE_MS = 1000;

/** One llama-server process: slots taken in order of arrival, a prefix cache and a KV pool. */
export class Engine {
  readonly #model: Model;
  readonly #counters: Counters;
  readonly #blocks: LRUCache<string, true>;
  /** The tokens that each running request holds. */
  readonly #running = new Map<Exchange, number>();
  readonly #waiting = new Map<Exchange, Latch>();
  #lastResultAtMs = 0;

  constructor(model: Model, counters: Counters) {
    this.#model = model;
    this.#counters = counters;
    this.#blocks = new LRUCache({ max: model.cacheBlocks });
  }

  async withSlot(exchange: Exchange, work: () => Promise<void>): Promise<void> {
    const granted = new Latch();
    let startedAtMs: number | undefined;
    this.#waiting.set(exchange, granted);
    this.#grant();
    try {
      await exchange.wait(granted.opened);
      startedAtMs = performance.now();
      await work();
      this.noteResult();
    } finally {
      if (startedAtMs) this.#counters.busyMs += performance.now() - startedAtMs;
      if (this.#running.delete(exchange)) this.#counters.busySlots--;
      this.#waiting.delete(exchange);
      this.#grant();
    }
  }

  /** Reads the prompt, and returns how many of its tokens came from the cache. */
  async prefill(exchange: Exchange, prompt: Prompt): Promise<number> {
    const { id, blockTokens, prefillTokenMs, embedding } = this.#model;
    const total = promptTokens(prompt);
    const hashes = embedding ? [] : blockHashes({ ...prompt, model: id }, blockTokens);
    const miss = hashes.findIndex((hash) => !this.#blocks.has(hash));
    // The last token is always computed, for its logits.
    const cached = Math.min((miss < 0 ? hashes.length : miss) * blockTokens, total - 1);
    this.#counters.cachedTokens += cached;
    this.#counters.prefilledTokens += total - cached;
    this.grow(exchange, total);
    await exchange.sleep((total - cached) * prefillTokenMs);
    // Stored from the end, so that a prompt loses its tail before the head that makes the tail usable.
    for (const hash of hashes.reverse()) this.#blocks.set(hash, true);
    return cached;
  }

  /** Takes room in the KV pool. When a shared pool overflows, every running request dies. */
  grow(exchange: Exchange, tokens: number): void {
    this.#running.set(exchange, this.#running.get(exchange)! + tokens);
    if (!this.#model.sharedPool) return;
    const alive = [...this.#running].filter(([other]) => !other.signal.aborted);
    if (alive.reduce((sum, [, held]) => sum + held, 0) <= this.#model.context) return;
    this.#counters.killed += alive.length;
    for (const [victim] of alive) victim.stop(new Refusal(500, 'Context size has been exceeded.'));
  }

  /** A streamed token or a finished answer. */
  noteResult(): void {
    this.#lastResultAtMs = performance.now();
  }

  /** llama-server notices that an unstreamed call's caller has left only after a second with no result for anyone. */
  stopAfterSilence(exchange: Exchange): void {
    const sinceMs = performance.now();
    const check = (): void => {
      if (this.#lastResultAtMs < sinceMs) exchange.stop();
      else if (this.#running.has(exchange) || this.#waiting.has(exchange)) this.stopAfterSilence(exchange);
    };
    setTimeout(check, SILENCE_MS).unref();
  }

  /** The process is gone, and with it whatever it was still working on. */
  stop(): void {
    for (const exchange of [...this.#waiting.keys(), ...this.#running.keys()]) exchange.stop();
  }

  #grant(): void {
    for (const [exchange, granted] of this.#waiting) {
      if (this.#running.size >= this.#model.slots) return;
      this.#waiting.delete(exchange);
      this.#running.set(exchange, 0);
      this.#counters.peakBusySlots = Math.max(this.#counters.peakBusySlots, ++this.#counters.busySlots);
      granted.open();
    }
  }
}
