import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Call } from './call.ts';
import { Exchange, sendJson } from './exchange.ts';
import { Refusal, refuseIf } from './refusal.ts';
import type { Script } from './script.ts';

export type Scripter = Script | ((call: Call) => Script | undefined);

export interface UpstreamOptions {
  /** The only key accepted. Without one, any caller is. */
  key?: string;
  /** For every call that `next()` has no script for. */
  script?: Scripter;
  /** To come back where an earlier upstream was. Default: a free port. */
  port?: number;
  /** Whether to keep `calls` and `gets`; a benchmark turns it off. Default: true. */
  record?: boolean;
}

/** What all simulated upstreams share: the listener, the record of calls, and the scripts. */
export abstract class Upstream {
  /** The root, without `/v1`. */
  url = '';
  readonly calls: Call[] = [];
  /** The path of every GET. */
  readonly gets: string[] = [];
  /** For every call that `next()` has no script for. May be replaced at any time. */
  script: Scripter;
  /** Sees every request first, and returns whether it will answer it. */
  intercept?: (request: IncomingMessage, response: ServerResponse) => boolean;
  readonly #options: UpstreamOptions;
  readonly #queued: Scripter[] = [];
  readonly #working = new Set<Exchange>();
  readonly #arrivals = new EventEmitter().setMaxListeners(0);
  readonly #server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
    if (this.intercept?.(request, response)) return;
    if (request.method === 'POST') void this.#handlePost(request, response);
    else void this.#handleGet(request, response);
  });
  #count = 0;

  constructor(options: UpstreamOptions) {
    this.#options = options;
    this.script = options.script ?? {};
  }

  protected abstract post(path: string, exchange: Exchange): Promise<void>;
  protected abstract get(url: URL, request: IncomingMessage, response: ServerResponse): unknown;
  protected abstract authenticate(headers: IncomingHttpHeaders): void;
  protected abstract envelope(refusal: Refusal): unknown;

  /** Scripts for the next valid calls, one each. */
  next(...scripts: Scripter[]): this {
    this.#queued.push(...scripts);
    return this;
  }

  /** The nth call, counted from 1, as soon as it has arrived. */
  async arrived(n = 1): Promise<Call> {
    return this.calls[n - 1] ?? (await once(this.#arrivals, String(n)))[0];
  }

  /** Releases every call that has arrived so far. */
  release(): void {
    for (const { call } of this.#working) call.release();
  }

  /** Calls that are being worked on or are waiting. */
  get inFlight(): number {
    return this.#working.size;
  }

  async listen(): Promise<this> {
    this.#server.listen({ port: this.#options.port ?? 0, host: '127.0.0.1', backlog: 4096 });
    await once(this.#server, 'listening');
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  /** Cuts every connection, as a crash would. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    for (const exchange of this.#working) exchange.stop();
    await closed;
  }

  protected accepts(...keys: unknown[]): boolean {
    return this.#options.key === undefined || keys.includes(this.#options.key);
  }

  /** The script of a call that has passed validation. A scripted error is thrown from here. */
  protected async scriptFor(exchange: Exchange): Promise<Script> {
    const scripter = this.#queued.shift() ?? this.script;
    const script = (typeof scripter === 'function' ? scripter(exchange.call) : scripter) ?? {};
    if (!script.error) return script;
    await exchange.sleep(script.delayMs);
    if (script.hold !== undefined) await exchange.hold();
    const { status, message = `Scripted error ${status}`, ...details } = script.error;
    throw new Refusal(status, message, { ...details, headers: { ...script.headers, ...details.headers } });
  }

  async #handleGet(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.#options.record !== false) this.gets.push(request.url!);
    try {
      const url = new URL(request.url!, this.url);
      if (url.pathname !== '/health') this.authenticate(request.headers);
      const body = await this.get(url, request, response);
      if (!response.headersSent) sendJson(response, 200, body);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      sendJson(response, error.status, error.details.body ?? this.envelope(error));
    }
  }

  async #handlePost(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const raw = await text(request).catch(() => undefined);
    if (raw === undefined) return;
    const call = new Call(++this.#count, request, raw);
    const exchange = new Exchange(call, response);
    if (this.#options.record !== false) this.calls.push(call);
    this.#working.add(exchange);
    this.#arrivals.emit(String(call.number), call);
    try {
      this.authenticate(request.headers);
      refuseIf(call.json === undefined, 'The body is not valid JSON.');
      await this.post(call.path.split('?')[0]!, exchange);
    } catch (error) {
      const cause = exchange.signal.aborted ? exchange.signal.reason : error;
      if (cause instanceof Refusal) this.#refuse(exchange, cause);
      else if (!exchange.signal.aborted) throw error;
    } finally {
      this.#working.delete(exchange);
    }
  }

  #refuse(exchange: Exchange, refusal: Refusal): void {
    const envelope = refusal.details.body ?? this.envelope(refusal);
    exchange.call.refusal = refusal.message;
    if (exchange.response.headersSent) {
      exchange.response.end(exchange.errorFrame?.(refusal, envelope));
      return;
    }
    exchange.setHeaders(refusal.details.headers);
    exchange.send(refusal.status, envelope);
  }
}

export function bearer(headers: IncomingHttpHeaders): string | undefined {
  return headers.authorization?.match(/^Bearer (.+)$/)?.[1];
}
