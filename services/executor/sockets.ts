import type { Dispatcher } from 'undici';
import type { Call } from './call.ts';
import { Rush } from './rush.ts';
import { SocketThread } from './socket-thread.ts';

/** With fewer, this thread would only wait for the other. */
const LEAST_IN_FLIGHT = 8;
/** A larger body costs more to copy than the thread saves. */
const SMALL_BYTES = 16 * 1024;

/** Sends calls. In a rush, the sockets would take a quarter of the serving thread, so small calls go through another. */
export class Sockets {
  readonly #agent: Dispatcher;
  readonly #warn: (error: unknown) => void;
  readonly #rush = new Rush();
  #thread: SocketThread | undefined;

  constructor(agent: Dispatcher, warn: (error: unknown) => void) {
    this.#agent = agent;
    this.#warn = warn;
  }

  send(call: Call, options: Dispatcher.DispatchOptions, inFlight: number): void {
    const suits = inFlight >= LEAST_IN_FLIGHT && !call.streams && (options.body as Buffer).length <= SMALL_BYTES;
    const rushed = suits && this.#rush.count(Date.now());
    if (rushed) this.#thread ??= new SocketThread(this.#warn);
    (rushed && this.#thread?.ready ? this.#thread : this.#agent).dispatch(options, call);
  }

  async close(): Promise<void> {
    await this.#thread?.close();
  }
}
