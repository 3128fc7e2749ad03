/** A pass that runs on a beat and on demand, and never twice at once. */
export class Routine {
  readonly #pass: () => Promise<void>;
  readonly #onError: (error: unknown) => void;
  readonly #timer: NodeJS.Timeout;
  #current: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #stopped = false;

  constructor(intervalMs: number, pass: () => Promise<void>, onError: (error: unknown) => void) {
    this.#pass = pass;
    this.#onError = onError;
    this.#timer = setInterval(() => this.run(), intervalMs);
  }

  /** Resolves after a pass that began after this call. Calls made in the meantime share that pass. */
  run(): Promise<void> {
    this.#next ??= this.#current.then(() => {
      this.#next = undefined;
      if (!this.#stopped) this.#current = this.#pass().catch(this.#onError);
      return this.#current;
    });
    return this.#next;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    await this.#current;
  }
}
