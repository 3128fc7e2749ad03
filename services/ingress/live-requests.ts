import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { InFlight } from '../../libs/common/in-flight.ts';
import type { Settings } from '../../libs/config/settings.ts';
import type { Dispatcher } from '../../libs/dispatch/dispatcher.ts';
import type { Job } from '../../libs/dispatch/types.ts';
import { LiveResponse } from './response.ts';

const CALLER_LEFT = new GatewayError({ status: 499, code: 'client_closed', message: 'The caller left.' });
const SHUTTING_DOWN = new GatewayError({ status: 503, code: 'shutting_down', message: 'Turnout is shutting down.' });

/** Owns the requests whose sockets this process holds. */
export class LiveRequests {
  readonly #dispatcher: Dispatcher;
  readonly #settings: Settings;
  readonly #timedOut: GatewayError;
  readonly #running = new InFlight<AbortController>();

  constructor(dispatcher: Dispatcher, settings: Settings) {
    this.#dispatcher = dispatcher;
    this.#settings = settings;
    const message = `The request did not finish within ${settings.requestTimeoutMs / 1000} s.`;
    this.#timedOut = new GatewayError({ status: 504, code: 'deadline_exceeded', message });
  }

  get count(): number {
    return this.#running.size;
  }

  async serve(asked: Pick<Job, 'client' | 'config' | 'hint' | 'request'>, raw: ServerResponse): Promise<void> {
    const { requestTimeoutMs, keepAliveMs } = this.#settings;
    const { protocol, stream } = asked.request.facts;
    const id = randomUUID();
    const startedAt = Date.now();
    const controller = new AbortController();
    const response = new LiveResponse(raw, id, protocol, stream ? keepAliveMs : undefined);
    const timer = setTimeout(() => controller.abort(this.#timedOut), requestTimeoutMs);
    const left = (): void => controller.abort(CALLER_LEFT);
    if (raw.destroyed) left();
    raw.on('close', left);
    this.#running.add(id, controller);
    try {
      const job: Job = {
        ...asked,
        id,
        class: 'live',
        startedAt,
        deadline: startedAt + requestTimeoutMs,
        signal: controller.signal,
      };
      response.end(
        await this.#dispatcher.run(job, (opening, bytes, delivered) => response.content(opening, bytes, delivered)),
      );
    } finally {
      clearTimeout(timer);
      raw.off('close', left);
      this.#running.delete(id);
    }
  }

  drain(graceMs: number): Promise<void> {
    return this.#running.drain(graceMs, (controller) => controller.abort(SHUTTING_DOWN));
  }
}
