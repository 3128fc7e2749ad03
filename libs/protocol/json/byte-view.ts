/** What follows a leap is mostly short: a field's name, or the few messages that are new. */
const FIRST_WINDOW_BYTES = { afterLeap: 512, goingOn: 8192 };

/** Lets the scanners of text run over a long body, decoding only the parts that they look at. */
export class ByteView {
  readonly body: Buffer;
  /** As Latin-1, a character is a byte. */
  #window = '';
  #offset = 0;

  constructor(body: Buffer) {
    this.body = body;
  }

  /** `scan` returns an index in its text, or the text's length if it found nothing. Calls never go backwards. */
  find(scan: (text: string, start: number) => number, start: number): number {
    const leaps = start >= this.#offset + this.#window.length;
    for (let size = leaps ? FIRST_WINDOW_BYTES.afterLeap : FIRST_WINDOW_BYTES.goingOn; ; size *= 8) {
      const windowEnd = this.#offset + this.#window.length;
      const found = start < windowEnd ? this.#offset + scan(this.#window, start - this.#offset) : windowEnd;
      if (found < windowEnd || windowEnd === this.body.length) return found;
      if (start >= this.body.length) return this.body.length;
      this.#offset = start;
      this.#window = this.body.toString('latin1', start, start + size);
    }
  }
}
