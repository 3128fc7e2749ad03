/**
 * A map for what comes and goes with each request. A `Map` that has rehashed leaves a chain of outdated tables with
 * their entries, which V8 keeps until a full collection: every request, with its body, would grow old. Here those
 * tables hold only emptied cells.
 */
export class Roster<K extends string | number, V> {
  readonly #cells = new Map<K, { value: V | undefined }>();

  get size(): number {
    return this.#cells.size;
  }

  has(key: K): boolean {
    return this.#cells.has(key);
  }

  get(key: K): V | undefined {
    return this.#cells.get(key)?.value;
  }

  set(key: K, value: V): void {
    this.#cells.set(key, { value });
  }

  delete(key: K): boolean {
    const cell = this.#cells.get(key);
    if (cell) cell.value = undefined;
    return this.#cells.delete(key);
  }

  keys(): Iterable<K> {
    return this.#cells.keys();
  }

  /** Oldest first. */
  *values(): Iterable<V> {
    for (const { value } of this.#cells.values()) yield value as V;
  }
}
