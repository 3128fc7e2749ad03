import { type MessagePort, parentPort } from 'node:worker_threads';
import { Agent, type Dispatcher } from 'undici';
import { exchangeParcels } from '../../libs/common/parcels.ts';
import { Roster } from '../../libs/common/roster.ts';
import type { HeaderValues } from '../../libs/protocol/types.ts';
import { causeOf } from '../../libs/telemetry/log.ts';

/** Without options, it aborts the call. */
export type Command = [id: number, options?: Dispatcher.DispatchOptions];

export type News =
  | [kind: 'ready']
  | [kind: 'head', id: number, status: number, headers: HeaderValues]
  | [kind: 'data' | 'end', id: number]
  | [kind: 'error', id: number, error: { message: string; code?: string; unsent: boolean }];

const agent = new Agent();
const relays = new Roster<number, Relay>();

/** Makes one call, and tells the serving thread what becomes of it. */
class Relay implements Dispatcher.DispatchHandler {
  readonly #id: number;
  #controller: Dispatcher.DispatchController | undefined;
  #aborted = false;

  constructor(id: number) {
    this.#id = id;
  }

  abort(): void {
    this.#aborted = true;
    this.#controller?.abort(new Error('cancelled'));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#aborted) this.abort();
  }

  onResponseStart(_controller: unknown, status: number, headers: HeaderValues): void {
    tell(['head', this.#id, status, headers]);
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    tell(['data', this.#id], chunk);
  }

  onResponseEnd(): void {
    relays.delete(this.#id);
    tell(['end', this.#id]);
  }

  onResponseError(_controller: unknown, error: NodeJS.ErrnoException): void {
    relays.delete(this.#id);
    tell(['error', this.#id, { message: causeOf(error), code: error.code, unsent: !this.#controller }]);
  }
}

const tell = exchangeParcels<News, Command>(parentPort as MessagePort, ([id, options], body) => {
  if (!options) return relays.get(id)?.abort();
  const relay = new Relay(id);
  relays.set(id, relay);
  options.body = body;
  agent.dispatch(options, relay);
});
tell(['ready']);
