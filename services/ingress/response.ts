import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Problem } from '../../libs/common/gateway-error.ts';
import { costOf } from '../../libs/dispatch/decision.ts';
import type { Opening, Outcome } from '../../libs/dispatch/types.ts';
import { usdText } from '../../libs/pricing/money.ts';
import { afterKeepAlive, errorBody, keepAlive, streamError } from '../../libs/protocol/errors.ts';
import type { Protocol } from '../../libs/protocol/types.ts';
import { routeHeader } from '../../libs/routing/route-header.ts';

const JSON_TYPE = 'application/json';
/** `x-accel-buffering` keeps nginx from holding a stream back. */
const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };
const MAX_DROPPED_CHARS = 2000;

export function problemHeaders({ retryAfterMs, final }: Problem): Record<string, string> {
  return {
    'content-type': JSON_TYPE,
    ...(final && { 'x-should-retry': 'false' }),
    ...(retryAfterMs !== undefined && {
      'retry-after': `${Math.ceil(retryAfterMs / 1000)}`,
      'retry-after-ms': `${Math.ceil(retryAfterMs)}`,
    }),
  };
}

function answerHeaders({ plan, route, head, cutToTokens }: Opening): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { 'content-type': head.contentType, 'x-sibyl-route': routeHeader(plan, route) };
  if (head.cacheControl) headers['cache-control'] = head.cacheControl;
  if (cutToTokens !== undefined) headers['x-turnout-max-tokens'] = cutToTokens;
  if (head.dropped.length > 0) {
    // A dropped field's name is the caller's own text.
    headers['x-sibyl-dropped'] = head.dropped
      .join()
      .replace(/[^ -~]/g, '?')
      .slice(0, MAX_DROPPED_CHARS);
  }
  return headers;
}

/** The response to one live request. A stream's headers wait for its first content, so that errors keep their status. */
export class LiveResponse {
  readonly #raw: ServerResponse;
  readonly #id: string;
  readonly #protocol: Protocol;
  readonly #keepAlive: NodeJS.Timeout | undefined;
  #begun = false;

  constructor(raw: ServerResponse, id: string, protocol: Protocol, keepAliveMs: number | undefined) {
    this.#raw = raw;
    this.#id = id;
    this.#protocol = protocol;
    if (keepAliveMs !== undefined) this.#keepAlive = setInterval(() => this.#sendKeepAlive(), keepAliveMs);
  }

  content(opening: Opening, bytes: Buffer, delivered?: () => void): void {
    const waited = !this.#begun && this.#raw.headersSent;
    if (!this.#raw.headersSent) this.#head(opening.head.status, { ...STREAM_HEADERS, ...answerHeaders(opening) });
    this.#begun = true;
    this.#keepAlive?.refresh();
    this.#raw.write(waited ? afterKeepAlive(this.#protocol, bytes) : bytes, delivered);
  }

  end({ plan, attempts, opening, bytes, setback, cache }: Outcome): void {
    if (this.#raw.headersSent) {
      if (opening && bytes?.length) this.content(opening, bytes);
      this.#raw.end(setback && streamError(this.#protocol, setback.problem, setback.body));
    } else if (setback) {
      const route = plan?.routes.find(({ id }) => id === attempts.at(-1)?.record.route);
      const tried = plan && route && { 'x-sibyl-route': routeHeader(plan, route) };
      const body = setback.body ?? errorBody(this.#protocol, setback.problem);
      this.#whole(setback.problem.status, { ...problemHeaders(setback.problem), ...tried }, body);
    } else if (opening) {
      const headers = answerHeaders(opening);
      const nanos = costOf(attempts);
      if (nanos !== undefined) headers['x-turnout-cost-usd'] = usdText(nanos);
      if (cache) headers['x-turnout-cache'] = cache;
      this.#whole(opening.head.status, headers, bytes ?? '');
    }
    clearInterval(this.#keepAlive);
  }

  #head(status: number, headers: OutgoingHttpHeaders): void {
    headers['x-turnout-request-id'] = this.#id;
    // Where Anthropic's SDK and OpenAI's look for it.
    headers[this.#protocol === 'messages' ? 'request-id' : 'x-request-id'] = this.#id;
    this.#raw.writeHead(status, headers);
  }

  #whole(status: number, headers: OutgoingHttpHeaders, body: Buffer | string): void {
    headers['content-length'] = Buffer.byteLength(body);
    this.#head(status, headers);
    this.#raw.end(body);
  }

  #sendKeepAlive(): void {
    const opened = this.#raw.headersSent;
    if (!opened) this.#head(200, { ...STREAM_HEADERS });
    if (!this.#raw.writableNeedDrain) this.#raw.write(keepAlive(this.#protocol, opened));
  }
}
