import type { Link } from './link.ts';
import type { Script } from './redis.ts';

/** Work that one process does for the whole fleet. It keeps the duty for as long as it is present. */
export class Duty {
  readonly #link: Link;
  readonly #key: string;
  readonly #succeed: Script;

  constructor(link: Link, name: string) {
    this.#link = link;
    this.#key = link.store.keys.duty(name);
    this.#succeed = link.store.script('succeed');
  }

  /** `taken` means that another process may have had it since this one last asked. */
  async claim(): Promise<'held' | 'taken' | 'elsewhere'> {
    const { store, presence } = this.#link;
    const holder = (await store.redis.get(this.#key)) ?? '';
    if (holder === presence.id) return 'held';
    // The holder may have joined a moment ago.
    if (holder && !presence.has(holder)) await presence.refresh();
    if (presence.has(holder)) return 'elsewhere';
    return (await this.#succeed([this.#key], [holder, presence.id])) ? 'taken' : 'elsewhere';
  }

  async isHeld(): Promise<boolean> {
    return (await this.#link.store.redis.get(this.#key)) === this.#link.presence.id;
  }
}
