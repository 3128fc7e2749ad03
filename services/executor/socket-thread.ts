import type { Dispatcher } from 'undici';
import { packagePath } from '../../libs/common/package-path.ts';
import { exchangeParcels } from '../../libs/common/parcels.ts';
import { Roster } from '../../libs/common/roster.ts';
import { startWorker } from '../../libs/common/thread.ts';
import type { Call } from './call.ts';
import type { Command, News } from './socket-worker.ts';

type Listener = Pick<
  Call,
  'onRequestStart' | 'onResponseStart' | 'onResponseData' | 'onResponseEnd' | 'onResponseError'
>;

/**
 * Another thread that writes calls to their sockets and reads the replies. It cannot be told to pause, so it is not for
 * streams. A call counts as sent from the moment that it is handed over, unless its error says `unsent`.
 */
export class SocketThread {
  /** Calls can be made before, but they wait for the thread to start. */
  ready = false;
  readonly #worker = startWorker(packagePath('dist/services/executor/socket-worker.js'));
  readonly #listeners = new Roster<number, Listener>();
  readonly #command = exchangeParcels<Command, News>(
    this.#worker,
    (news, bytes) => this.#hear(news, bytes),
    process.nextTick,
  );
  #made = 0;

  constructor(onFault: (error: Error) => void) {
    this.#worker.on('error', (error: Error) => {
      this.ready = false;
      onFault(error);
      for (const id of [...this.#listeners.keys()]) this.#take(id)?.onResponseError(undefined, error);
    });
  }

  dispatch(options: Dispatcher.DispatchOptions, listener: Listener): void {
    const id = ++this.#made;
    const body = options.body as Buffer;
    options.body = undefined;
    this.#listeners.set(id, listener);
    this.#command([id, options], body);
    listener.onRequestStart({ abort: () => this.#command([id]) });
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }

  #take(id: number): Listener | undefined {
    const listener = this.#listeners.get(id);
    this.#listeners.delete(id);
    return listener;
  }

  #hear(news: News, bytes: Buffer): void {
    if (news[0] === 'ready') this.ready = true;
    else if (news[0] === 'head') this.#listeners.get(news[1])?.onResponseStart(undefined, news[2], news[3]);
    else if (news[0] === 'error') this.#take(news[1])?.onResponseError(undefined, Object.assign(new Error(), news[2]));
    else if (news[0] === 'data') this.#listeners.get(news[1])?.onResponseData(undefined, bytes);
    else this.#take(news[1])?.onResponseEnd();
  }
}
