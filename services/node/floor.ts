import { sleep } from '../../libs/common/abortable.ts';
import { inTurn } from '../../libs/common/in-turn.ts';
import { laneOf } from '../../libs/fleet/advert.ts';
import type { Presence } from '../../libs/fleet/presence.ts';
import type { ManagedServer } from '../../libs/host/managed-server.ts';

const POLL_MS = 25;
/** Time for a call that was granted just before the pause to arrive. */
const SETTLE_MS = 200;

/** The node's hardware, which serves the fleet except while a reload or a measurement has it. */
export class Floor {
  readonly #managed: ManagedServer;
  readonly #presence: Presence;
  readonly #inTurn = inTurn();

  constructor(managed: ManagedServer, presence: Presence) {
    this.#presence = presence;
    this.#managed = managed;
  }

  /** Resolves once the node has had no call for so long. Each call has a deadline of its own. */
  async idleFor(quietMs: number, signal: AbortSignal): Promise<void> {
    for (let since = Date.now(); this.#managed.executor && Date.now() - since < quietMs; ) {
      await sleep(POLL_MS, signal);
      if (this.#managed.executor.isBusy()) since = Date.now();
    }
  }

  /** Stops taking calls, lets the running ones finish, does the work, and takes calls again. */
  take<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      try {
        await this.#presence.advertise({ returning: this.#managed.models.map(({ id }) => laneOf({ model: id })) });
        await this.#setPaused(true);
        await this.idleFor(SETTLE_MS, signal);
        return await work();
      } finally {
        await this.#setPaused(false);
        await this.#presence.advertise({ returning: undefined });
      }
    });
  }

  async #setPaused(paused: boolean): Promise<void> {
    this.#managed.paused = paused;
    await this.#managed.executor?.refresh();
  }
}
