import type { Labels } from '../classify/labels.ts';
import type { Store } from './redis.ts';

/** The longest that a tool may run before its loop is routed afresh. */
const REMEMBER_MS = 30 * 60_000;

export interface Loop {
  route: string;
  labels?: Labels;
}

/** How each running tool loop was labelled and served. Without Redis, a loop is simply routed like a new turn. */
export class ToolLoops {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async recall(client: string, turn: string): Promise<Loop | undefined> {
    const json = await this.#store.redis.get(this.#store.keys.loop(client, turn)).catch(() => null);
    return json === null ? undefined : JSON.parse(json);
  }

  remember(client: string, turn: string, loop: Loop): void {
    const { redis, keys } = this.#store;
    redis.set(keys.loop(client, turn), JSON.stringify(loop), 'PX', REMEMBER_MS).catch(() => undefined);
  }
}
