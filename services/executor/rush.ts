const SPAN_MS = 100;
const LEAST_CALLS = 200;

/** Tells whether calls come at 2,000 a second or more. */
export class Rush {
  #spanStart = 0;
  #inSpan = 0;
  #on = false;

  /** Counts a call, and answers by the span before. */
  count(now: number): boolean {
    const ms = now - this.#spanStart;
    if (ms >= SPAN_MS) {
      this.#on = this.#inSpan / ms >= LEAST_CALLS / SPAN_MS;
      this.#spanStart = now;
      this.#inSpan = 0;
    }
    this.#inSpan++;
    return this.#on;
  }
}
