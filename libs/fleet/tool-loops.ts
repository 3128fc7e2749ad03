import type { Labels } from '../classify/labels.ts';
import type { Script, Store } from './redis.ts';

/** The longest that a tool may run before its loop is routed afresh. */
const REMEMBER_MS = 30 * 60_000;
const MAX_LOOPS_PER_CLIENT = 10_000;

export interface Loop {
  route: string;
  labels?: Labels;
}

/** How each running tool loop was labelled and served. Without Redis, a loop is simply routed like a new turn. */
export class ToolLoops {
  readonly #store: Store;
  readonly #remember: Script;

  constructor(store: Store) {
    this.#store = store;
    this.#remember = store.script('rememberNewest');
  }

  async recall(client: string, turn: string): Promise<Loop | undefined> {
    const json = await this.#store.redis.hget(this.#store.keys.loops(client), turn).catch(() => null);
    const [loop, time] = JSON.parse(json ?? '[]');
    return Date.now() - time < REMEMBER_MS ? loop : undefined;
  }

  remember(client: string, turn: string, loop: Loop): void {
    const { keys } = this.#store;
    const args = [MAX_LOOPS_PER_CLIENT, REMEMBER_MS, JSON.stringify([loop, Date.now()]), turn];
    this.#remember([keys.loops(client), keys.loopOrder(client)], args).catch(() => undefined);
  }
}
