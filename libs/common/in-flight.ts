import { Roster } from './roster.ts';

/** The work that a role has in hand, so that it can finish it before it stops. */
export class InFlight<T> {
  readonly #items = new Roster<string, T>();
  #onEmpty: (() => void) | undefined;

  get size(): number {
    return this.#items.size;
  }

  get(id: string): T | undefined {
    return this.#items.get(id);
  }

  values(): Iterable<T> {
    return this.#items.values();
  }

  add(id: string, item: T): void {
    this.#items.set(id, item);
  }

  delete(id: string): void {
    this.#items.delete(id);
    if (this.#items.size === 0) this.#onEmpty?.();
  }

  /** Resolves when no work is left. What is still running after `graceMs` is told to stop. */
  async drain(graceMs: number, interrupt: (item: T) => void): Promise<void> {
    if (this.#items.size === 0) return;
    const timer = setTimeout(() => [...this.#items.values()].forEach(interrupt), graceMs);
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
    });
    clearTimeout(timer);
  }
}
