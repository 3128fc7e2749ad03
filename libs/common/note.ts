const NOTES = Symbol('notes');

type Noted = { [NOTES]?: unknown[] };

let slots = 0;

/** Says that an object never changes and will be met again, so that what is learned from it is worth keeping. */
export function makeLasting(object: object): void {
  if (!isLasting(object)) Object.defineProperty(object, NOTES, { value: [] });
}

export function isLasting(object: object): boolean {
  return (object as Noted)[NOTES] !== undefined;
}

/** One kind of fact about lasting objects. It goes when its object goes, and no copy of the object has it. */
export class Note<V> {
  readonly #slot = slots++;

  get(object: object): V | undefined {
    return (object as Noted)[NOTES]?.[this.#slot] as V | undefined;
  }

  /** Does nothing for an object that is not lasting. Returns `value`. */
  set(object: object, value: V): V {
    const notes = (object as Noted)[NOTES];
    if (notes) notes[this.#slot] = value;
    return value;
  }
}
