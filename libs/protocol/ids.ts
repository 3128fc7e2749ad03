import { hash, randomUUID } from 'node:crypto';

/** An id for something that the gateway made, and that no provider has stored. */
export function newId(prefix: string): string {
  return `${prefix}turnout${randomUUID().replaceAll('-', '').slice(0, 24)}`;
}

export function isOwnId(id: unknown): boolean {
  return typeof id === 'string' && /^[a-z]+_turnout/.test(id);
}

export function unixSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/**
 * `name` if it is at most `maxLength` letters, digits, `_` and `-`. Otherwise a stand-in that is, that differs from
 * those of other names, and that is the same on every turn, so that caches hold.
 */
export function portable(name: string, maxLength: number): string {
  if (name.length <= maxLength && /^[\w-]+$/.test(name)) return name;
  return `${name.slice(0, maxLength - 13).replace(/[^\w-]/g, '_')}_${hash('sha256', name).slice(0, 12)}`;
}

/** Gives a history's tool calls ids that are portable and unique. Some servers start again at `call_0` on every turn. */
export class CallIds {
  readonly #maxLength: number;
  readonly #uses = new Map<string, { calls: number; results: number }>();

  constructor(maxLength: number) {
    this.#maxLength = maxLength;
  }

  call(id: string): string {
    return this.#nth(id, this.#usesOf(id).calls++);
  }

  result(id: string): string {
    return this.#nth(id, this.#usesOf(id).results++);
  }

  #usesOf(id: string): { calls: number; results: number } {
    const uses = this.#uses.get(id) ?? { calls: 0, results: 0 };
    this.#uses.set(id, uses);
    return uses;
  }

  #nth(id: string, earlier: number): string {
    return portable(earlier === 0 ? id : `${id}#${earlier}`, this.#maxLength);
  }
}
