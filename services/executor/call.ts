import type { Unzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { inStep } from '../../libs/common/steps.ts';
import type { Mailbox } from '../../libs/fleet/mailbox.ts';
import { type Head, type Order, REPLY_WINDOW_BYTES, type Report } from '../../libs/fleet/messages.ts';
import { holdsLargeReply, readLargeReply } from '../../libs/large/requests.ts';
import { unansweredUsage } from '../../libs/pricing/unanswered.ts';
import type { ClientRequest, Exchange, Failure, HeaderValues, ReplyReader } from '../../libs/protocol/types.ts';
import { readLimits, type StatedLimits } from '../../libs/scheduling/stated-limits.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import { inflate } from './inflate.ts';
import { type Endpoint, withKey } from './upstream.ts';

const TIMEOUT_CODES = ['UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_BODY_TIMEOUT'];
/** How long a response may stay open after its finish reason. Its usage is still to come, and can be slow. */
const LINGER_MS = 5000;

/** A stream that comes in a flood lets other requests have a turn after every so many bytes. */
const TURN_BYTES = 128 * 1024;

const CANCELLED: Failure = {
  kind: 'unavailable',
  problem: { status: 503, code: 'interrupted', message: 'The call was interrupted.' },
};

const UNREADABLE: Failure = {
  kind: 'unfit',
  problem: { status: 502, code: 'upstream_bad_reply', message: "Turnout could not read the upstream's answer." },
};

const NODE_FULL: Failure = {
  kind: 'rate_limited',
  problem: { status: 429, code: 'node_full', message: "llama-swap's concurrency limit is reached.", retryAfterMs: 100 },
};

/** Under load, llama-swap now and then answers with an empty 502 at once, though its model is well. */
const NODE_DROPPED: Failure = {
  kind: 'unavailable',
  problem: { status: 502, code: 'node_dropped', message: 'The local server lost the connection to its model.' },
};

function transportFailure(route: string, error: NodeJS.ErrnoException): Failure {
  const problem = TIMEOUT_CODES.includes(error.code ?? '')
    ? { status: 504, code: 'upstream_timeout', message: `${route} was silent for longer than its timeout.` }
    : { status: 502, code: 'upstream_unreachable', message: `The connection to ${route} failed: ${causeOf(error)}.` };
  return { kind: 'unavailable', problem };
}

/** Only a stream is ever paused. */
interface Controller {
  abort(reason: Error): void;
  pause?(): void;
  resume?(): void;
}

export interface CallPlan {
  order: Order;
  request: ClientRequest;
  exchange: Exchange;
  mailbox: Mailbox;
  /** No other call was in flight when it began, so there is none to keep step with. */
  alone: boolean;
  /** Set for a local server. Called for each chunk of a good response. */
  heard?(): void;
  /** Called once, with the bytes that go with the report. */
  ended(report: Report, bytes: Buffer | undefined): void;
}

/** One HTTP call to an upstream. It sends a stream's content to the owner as it comes, and never tries again. */
export class Call implements Dispatcher.DispatchHandler {
  readonly order: Order;
  readonly #plan: CallPlan;
  #controller: Controller | undefined;
  #sentAt: number | undefined;
  #reply: { reader: ReplyReader; status: number; headers: HeaderValues; limits?: StatedLimits } | undefined;
  #inflater: Unzip | undefined;
  #linger: NodeJS.Timeout | undefined;
  /** What has come since the socket was last read out. */
  #unread: Buffer[] = [];
  #arriving: Promise<void> | undefined;
  #sentBytes = 0;
  #deliveredBytes = 0;
  #restsAtBytes = TURN_BYTES;
  #resting = false;
  #accepted = false;
  #ended = false;

  constructor(plan: CallPlan) {
    this.order = plan.order;
    this.#plan = plan;
  }

  get streams(): boolean {
    return this.#plan.request.facts.stream;
  }

  /** The client has been sent content. */
  get begun(): boolean {
    return this.#sentBytes > 0;
  }

  /** It is waiting for its client to read. */
  get heldBack(): boolean {
    return this.#sentBytes - this.#deliveredBytes >= REPLY_WINDOW_BYTES;
  }

  /** What to send, unless it has been cancelled. */
  options({ origin, root, key, timeoutMs }: Endpoint): Dispatcher.DispatchOptions | undefined {
    if (this.#ended) return undefined;
    const { path, headers, body } = this.#plan.exchange;
    return {
      origin,
      path: root + path,
      method: 'POST',
      headers: withKey({ 'accept-encoding': 'identity', ...headers }, key),
      body,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
    };
  }

  /** A loaded model that has an unstreamed call is working on it, though it shows nothing until it is done. */
  modelLoaded(): void {
    if (!this.streams) this.#accept();
  }

  delivered(bytes: number): void {
    this.#deliveredBytes = bytes;
    if (this.heldBack || this.#resting) return;
    this.#inflater?.resume();
    this.#controller?.resume?.();
  }

  cancel(failure = CANCELLED): void {
    // A response that has come whole is read first, for its usage.
    if (this.#arriving) void this.#arriving.then(() => this.#fail(failure));
    else this.#fail(failure);
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller;
    this.#sentAt = Date.now();
    if (this.#ended) controller.abort(new Error('cancelled'));
  }

  onResponseStart(_controller: unknown, status: number, headers: HeaderValues): void {
    if (status < 200) return;
    if (status === 502 && this.#plan.heard && headers['content-length'] === '0') {
      this.#fail(NODE_DROPPED);
      return;
    }
    const reader = this.#plan.exchange.read(status, headers);
    const limits = readLimits(headers, this.#sentAt ?? Date.now());
    this.#reply = { reader, status, headers, limits };
    if (!/gzip|deflate/i.test(String(headers['content-encoding']))) return;
    this.#inflater = inflate({
      data: (chunk) => this.#read(chunk),
      end: () => this.#arrived(),
      error: (error) => this.#fail(transportFailure(this.order.route, error)),
    });
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    if (this.#inflater) this.#inflater.write(chunk);
    else if (this.#unread.push(chunk) === 1) process.nextTick(this.#catchUp);
  }

  onResponseEnd(): void {
    this.#catchUp();
    if (this.#inflater) this.#inflater.end();
    else if (this.#plan.alone) this.#arrived();
    else this.#arriving = inStep().then(() => this.#arrived());
  }

  onResponseError(_controller: unknown, error: Error & { unsent?: boolean }): void {
    if (error.unsent) this.#sentAt = undefined;
    this.#catchUp();
    this.#fail(transportFailure(this.order.route, error));
  }

  /** One read of the socket can hold hundreds of a stream's events, which go on as one write. */
  readonly #catchUp = (): void => {
    const chunks = this.#unread;
    if (chunks.length === 0) return;
    this.#unread = [];
    try {
      this.#read(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
    } catch {
      this.#fail(UNREADABLE);
    }
  };

  #read(chunk: Buffer): void {
    if (!this.#reply || this.#ended) return;
    const { reader, status } = this.#reply;
    if (status < 300) this.#plan.heard?.();
    else if (status === 429 && this.#plan.heard && chunk.includes('concurrency_limit')) {
      this.#fail(NODE_FULL);
      return;
    }
    const bytes = reader.push(chunk);
    if (reader.failure) this.#fail(reader.failure, bytes);
    else if (bytes?.length) this.#forward(bytes);
    else if (reader.answering) this.#accept();
    if (reader.finished && !this.#ended) this.#linger ??= setTimeout(() => this.cancel(), LINGER_MS);
  }

  #accept(): void {
    if (this.#accepted) return;
    this.#accepted = true;
    this.#plan.mailbox.send(this.order.owner, 'accepted', { id: this.order.id });
  }

  #head(): Head | undefined {
    if (!this.#reply) return undefined;
    const { reader, status, headers, limits } = this.#reply;
    const cacheControl = headers['cache-control']?.toString();
    if (limits) limits.ageMs = Date.now() - (this.#sentAt as number);
    return { status, contentType: reader.contentType, cacheControl, limits, dropped: this.#plan.exchange.dropped };
  }

  #forward(bytes: Buffer): void {
    const head = this.#sentBytes === 0 ? this.#head() : undefined;
    this.#sentBytes += bytes.length;
    if (this.#sentBytes >= this.#restsAtBytes) this.#rest();
    if (this.heldBack || this.#resting) {
      this.#inflater?.pause();
      this.#controller?.pause?.();
    }
    this.#plan.mailbox.send(this.order.owner, 'content', { id: this.order.id, head }, bytes);
  }

  #rest(): void {
    this.#restsAtBytes = this.#sentBytes + TURN_BYTES;
    this.#resting = true;
    setImmediate(() => {
      this.#resting = false;
      if (!this.#ended) this.delivered(this.#deliveredBytes);
    });
  }

  /** The whole response has come. */
  #arrived(): void {
    const reply = this.#reply;
    if (this.#ended || !reply || !holdsLargeReply(reply.reader)) {
      this.#finish();
      return;
    }
    readLargeReply(this.#plan.request, this.order.target, reply).then(
      (reader) => {
        reply.reader = reader;
        this.#finish();
      },
      () => this.#end(UNREADABLE),
    );
  }

  #finish(): void {
    if (this.#ended) return;
    // A timer or a message may be the caller, and there a throw would end the process.
    try {
      const bytes = this.#reply?.reader.end();
      this.#end(this.#reply?.reader.failure, bytes);
    } catch {
      this.#end(UNREADABLE);
    }
  }

  /** An answer that is whole stays so, whatever then becomes of its connection. */
  #fail(failure: Failure, bytes?: Buffer): void {
    if (this.#ended) return;
    const reader = this.#reply?.reader;
    if (reader?.finished) this.#finish();
    else this.#end(failure, bytes);
    this.#controller?.abort(new Error(failure.problem.code));
  }

  #end(failure: Failure | undefined, bytes?: Buffer): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#linger);
    this.#inflater?.destroy();
    const tookMs = this.#sentAt && Date.now() - this.#sentAt;
    this.#plan.ended({ head: this.#head(), usage: this.#usage(), failure, tookMs }, bytes);
  }

  #usage(): Report['usage'] {
    const reader = this.#reply?.reader;
    const seen = reader?.usage();
    if (this.#sentAt === undefined || (reader && (!seen?.estimated || (reader.answering && seen.output > 0))))
      return seen;
    // A model that has shown nothing readable may have been reasoning or writing all along.
    const guess = unansweredUsage(
      this.#plan.request.facts,
      this.order.target.maxOutputTokens,
      Date.now() - this.#sentAt,
    );
    return seen ? { ...seen, output: Math.max(seen.output, guess.output) } : guess;
  }
}
