import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from './call.ts';
import type { Refusal } from './refusal.ts';

/** The upstream's side of one call. Every wait in it ends, by throwing, when the work is stopped. */
export class Exchange {
  readonly call: Call;
  readonly response: ServerResponse;
  /** What happens when the caller leaves. */
  onLeave = (): void => this.stop();
  /** How an error is written once the stream has begun. */
  errorFrame?: (refusal: Refusal, envelope: unknown) => string;
  #wasReset = false;
  readonly #work = new AbortController();

  constructor(call: Call, response: ServerResponse) {
    this.call = call;
    this.response = response;
    response.once('close', () => {
      call.aborted = !response.writableEnded && !this.#wasReset;
      if (call.aborted) this.onLeave();
      // The stopped work settles its bill first.
      setImmediate(call.latches.closed.open);
    });
  }

  get signal(): AbortSignal {
    return this.#work.signal;
  }

  /** Stops the work; with a refusal, the caller is told of it. */
  stop(refusal?: Refusal): void {
    this.#work.abort(refusal);
  }

  async wait<T>(event: Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const stopped = (): void => reject(this.signal.reason);
      this.signal.addEventListener('abort', stopped);
      event.then(resolve, reject).finally(() => this.signal.removeEventListener('abort', stopped));
    });
  }

  async sleep(ms = 0): Promise<void> {
    this.signal.throwIfAborted();
    if (ms >= 1) await sleep(ms, undefined, { signal: this.signal });
  }

  async hold(): Promise<void> {
    this.call.latches.held.open();
    await this.wait(this.call.latches.released.opened);
  }

  setHeaders(headers: Record<string, string> = {}): void {
    for (const [name, value] of Object.entries(headers)) this.response.setHeader(name, value);
  }

  begin(contentType: string): void {
    this.call.status = 200;
    if (!this.response.hasHeader('content-type')) this.response.setHeader('content-type', contentType);
    this.response.flushHeaders();
  }

  async write(data: string | Uint8Array): Promise<void> {
    this.call.sentBytes += Buffer.byteLength(data);
    if (!this.response.write(data)) await once(this.response, 'drain', { signal: this.signal });
  }

  send(status: number, body: unknown): void {
    this.call.status = status;
    this.call.sentBytes = sendJson(this.response, status, body);
  }

  async reset(): Promise<void> {
    if (this.response.headersSent) await this.wait(new Promise((flushed) => this.response.write('', flushed)));
    this.#wasReset = true;
    this.response.socket?.resetAndDestroy();
  }
}

/** Returns the size of the body. A string goes out as it is. */
export function sendJson(response: ServerResponse, status: number, body: unknown): number {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  response.statusCode = status;
  if (!response.hasHeader('content-type')) response.setHeader('content-type', 'application/json');
  response.end(text);
  return Buffer.byteLength(text);
}
