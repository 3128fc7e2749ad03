const LONGEST_MARGIN_MS = 30 * 60_000;
const LEAST_ANSWERS = 8;
/** The rate is taken over about this part of the window, and trusted after a fifth of that. */
const MEMORY_SHARE = 0.1;

export interface LocalWork {
  now: number;
  /** Lines that local models have answered so far. */
  answered: number;
  /** Lines that they have yet to answer. */
  left: number;
  /** Some node serves some of them just now. */
  served: boolean;
}

/**
 * Says how many local lines to hand to a provider so that the rest meet the deadline. The excess leaves bit by bit,
 * so an estimate that is wrong for a while costs little. Time without a node does not lower the rate.
 */
export class Spill {
  readonly #targetAt: number;
  readonly #marginMs: number;
  readonly #memoryMs: number;
  #last: LocalWork | undefined;
  #recentAnswers = 0;
  #recentMs = 0;
  #measuredMs = 0;
  #owed = 0;

  constructor(createdAt: number, expiresAt: number) {
    this.#memoryMs = (expiresAt - createdAt) * MEMORY_SHARE;
    this.#marginMs = Math.min(this.#memoryMs, LONGEST_MARGIN_MS);
    this.#targetAt = expiresAt - this.#marginMs;
  }

  due(work: LocalWork): number {
    const last = this.#last ?? work;
    this.#last = work;
    const elapsedMs = work.now - last.now;
    // The clock starts at the first answer, which leaves the model's load out of the rate.
    if (last.answered > 0 && last.served && work.served) this.#measure(work.answered - last.answered, elapsedMs);

    const msLeft = Math.max(0, this.#targetAt - work.now);
    const trusted = work.answered >= LEAST_ANSWERS && this.#measuredMs >= this.#memoryMs / 5;
    if (!trusted && msLeft > 0) return 0;
    // While a node is away its lines wait, until there is only just time to send them elsewhere.
    if (!work.served && msLeft > this.#marginMs) return 0;
    const perMs = trusted && work.served ? this.#recentAnswers / this.#recentMs : 0;
    // Local models go on working in the margin. Half of it is counted on.
    const excess = Math.max(0, work.left - perMs * (msLeft + this.#marginMs / 2));
    this.#owed = excess === 0 ? 0 : this.#owed + excess * Math.min(1, (2 * elapsedMs) / (msLeft || 1));
    const due = Math.floor(this.#owed);
    this.#owed -= due;
    return due;
  }

  #measure(answers: number, elapsedMs: number): void {
    const kept = Math.exp(-elapsedMs / this.#memoryMs);
    this.#recentAnswers = this.#recentAnswers * kept + answers;
    this.#recentMs = this.#recentMs * kept + elapsedMs;
    this.#measuredMs += elapsedMs;
  }
}
