import { EventEmitter } from 'node:events';
import type { Store } from './redis.ts';

type Topic = 'config' | 'members' | 'health' | 'batches';

/** Tells every process that something in Redis changed. A notice may be lost, so those who listen also poll. */
export class Notices extends EventEmitter<Record<Topic, []>> {
  readonly #store: Store;

  constructor(store: Store) {
    super();
    this.#store = store;
  }

  async open(): Promise<void> {
    const subscriber = this.#store.connect({ maxRetriesPerRequest: null });
    subscriber.on('message', (_channel, topic) => this.emit(topic as Topic));
    await subscriber.subscribe(this.#store.keys.notices);
  }

  async post(topic: Topic): Promise<void> {
    await this.#store.redis.publish(this.#store.keys.notices, topic);
  }
}
