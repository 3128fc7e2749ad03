/** What Turnout uses of an `AbortSignal`. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

/** A request's signal and its controller in one. Node's own pair took a twentieth of a request's time. */
export class Cancellation implements Signal {
  aborted = false;
  reason: unknown;
  readonly #listeners: (() => void)[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** Runs `work` with a cancellation that also ends when `parent` does. */
  static async within<T>(parent: Signal, work: (own: Cancellation) => Promise<T>): Promise<T> {
    const own = new Cancellation();
    const follow = (): void => own.abort(parent.reason);
    if (parent.aborted) follow();
    parent.addEventListener('abort', follow);
    try {
      return await work(own);
    } finally {
      own.dispose();
      parent.removeEventListener('abort', follow);
    }
  }

  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    while (this.#listeners.length > 0) this.#listeners.shift()?.();
  }

  /** Replaces any earlier time limit. */
  abortIn(ms: number, reason: unknown): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.abort(reason), ms);
  }

  /** Lifts the time limit. */
  dispose(): void {
    clearTimeout(this.#timer);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  addEventListener(_type: 'abort', listener: () => void): void {
    if (!this.aborted) this.#listeners.push(listener);
  }

  removeEventListener(_type: 'abort', listener: () => void): void {
    const at = this.#listeners.indexOf(listener);
    if (at >= 0) this.#listeners.splice(at, 1);
  }
}
