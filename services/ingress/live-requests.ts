import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { getHeapStatistics } from 'node:v8';
import { Cancellation } from '../../libs/common/cancellation.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { InFlight } from '../../libs/common/in-flight.ts';
import type { Settings } from '../../libs/config/settings.ts';
import type { Dispatcher } from '../../libs/dispatch/dispatcher.ts';
import type { Job, Sink } from '../../libs/dispatch/types.ts';
import { Room } from '../../libs/scheduling/room.ts';
import type { Histogram, Metrics } from '../../libs/telemetry/metrics.ts';
import { LiveResponse } from './response.ts';

const CALLER_LEFT = new GatewayError({ status: 499, code: 'client_closed', message: 'The caller left.' });
const SHUTTING_DOWN = new GatewayError({ status: 503, code: 'shutting_down', message: 'Turnout is shutting down.' });

async function flushed(raw: ServerResponse, signal: Cancellation): Promise<void> {
  if (signal.aborted) raw.destroy();
  signal.addEventListener('abort', () => raw.destroy());
  await finished(raw).catch(() => undefined);
}

/** Owns the requests whose sockets this process holds. */
export class LiveRequests {
  /** A request takes about three times its body, counting what is parsed from it and what is sent on. */
  readonly room = new Room(getHeapStatistics().heap_size_limit / 4);
  readonly #dispatcher: Dispatcher;
  readonly #settings: Settings;
  readonly #timedOut: GatewayError;
  readonly #firstContent: Histogram<never>;
  readonly #running = new InFlight<Cancellation>();
  /** An open connection can still bring a request after the drain has run out, or is over. */
  #closed = false;

  constructor(dispatcher: Dispatcher, settings: Settings, metrics: Metrics) {
    this.#dispatcher = dispatcher;
    this.#settings = settings;
    this.#firstContent = metrics.seconds('first_content', "From arrival to a stream's first content.");
    const message = `The request did not finish within ${settings.requestTimeoutMs / 1000} s.`;
    this.#timedOut = new GatewayError({ status: 504, code: 'deadline_exceeded', message });
  }

  get count(): number {
    return this.#running.size;
  }

  async serve(
    { client, config, hint, request, marks }: Pick<Job, 'client' | 'config' | 'hint' | 'request' | 'marks'>,
    raw: ServerResponse,
  ): Promise<void> {
    const { requestTimeoutMs, keepAliveMs } = this.#settings;
    const { protocol, stream } = request.facts;
    const id = randomUUID();
    const startedAt = Date.now();
    const signal = new Cancellation();
    const response = new LiveResponse(raw, id, protocol, stream ? keepAliveMs : undefined);
    signal.abortIn(requestTimeoutMs, this.#timedOut);
    const left = (): void => signal.abort(CALLER_LEFT);
    if (raw.destroyed) left();
    if (this.#closed) signal.abort(SHUTTING_DOWN);
    raw.on('close', left);
    this.#running.add(id, signal);
    this.room.take(client.name, request.body.length);
    try {
      const job: Job = {
        id,
        class: 'live',
        client,
        config,
        hint,
        request,
        marks,
        headers: raw.req.headers,
        startedAt,
        deadline: startedAt + requestTimeoutMs,
        signal,
      };
      let begun = false;
      const sink: Sink = (opening, bytes, delivered) => {
        if (!begun) this.#firstContent.observe({}, (Date.now() - startedAt) / 1000);
        begun = true;
        response.content(opening, bytes, delivered);
      };
      response.end(await this.#dispatcher.run(job, sink));
      // An answer that a slow reader has not taken yet is still in hand: a drain waits for it, and the deadline ends it.
      if (!raw.writableFinished) await flushed(raw, signal);
    } finally {
      signal.dispose();
      raw.off('close', left);
      this.room.give(client.name, request.body.length);
      this.#running.delete(id);
    }
  }

  async drain(graceMs: number): Promise<void> {
    await this.#running.drain(graceMs, (signal) => {
      this.#closed = true;
      signal.abort(SHUTTING_DOWN);
    });
    this.#closed = true;
  }
}
