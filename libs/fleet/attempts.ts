import { Roster } from '../common/roster.ts';
import type { ClientRequest } from '../protocol/types.ts';
import { warner } from '../telemetry/log.ts';
import { isServed } from './census.ts';
import type { Lanes } from './lanes.ts';
import type { Link } from './link.ts';
import { type Head, type Order, REPLY_WINDOW_BYTES, type Report } from './messages.ts';

/** The most that one owner keeps in Redis as bodies that no executor has claimed yet. */
const PARKED_BYTES_CAP = 128 * 1024 * 1024;

export type Ending =
  | { kind: 'reported'; report: Report; bytes: Buffer }
  /** The upstream certainly never saw it. */
  | { kind: 'unsent' }
  /** The upstream may have seen it, and nobody can say what came of that. */
  | { kind: 'lost' };

export interface AttemptListener {
  started(): void;
  accepted(): void;
  /** `delivered` must be called once the bytes have left for the client, or the answer stalls. */
  content(bytes: Buffer, head: Head | undefined, delivered: () => void): void;
  /** Called exactly once, and last. */
  ended(ending: Ending): void;
}

interface Open {
  id: string;
  queue: string;
  listener: AttemptListener;
  executor?: string;
  /** Redis has said that it has the ticket. */
  issued?: boolean;
  parkedBytes: number;
  deliveredBytes: number;
  reportedBytes: number;
  /** Set once it is cancelled: ends it if the executor never answers. */
  lastCall?: NodeJS.Timeout;
}

/** The owner's side of its attempts. Whatever happens to Redis or to an executor, each one ends. */
export class Attempts {
  readonly #link: Link;
  readonly #lanes: Lanes;
  readonly #warn: (error: unknown) => void;
  readonly #open = new Roster<string, Open>();
  #parkedBytes = 0;

  constructor(link: Link, lanes: Lanes) {
    this.#link = link;
    this.#lanes = lanes;
    this.#warn = warner(link.log, 'cannot reach a lane');
    const { mailbox } = link;
    mailbox.on('started', ({ id }, from) => this.#started(id, from));
    mailbox.on('accepted', ({ id }) => this.#open.get(id)?.listener.accepted());
    mailbox.on('content', ({ id, head }, from, bytes) => this.#content(id, from, head, bytes));
    mailbox.on('ended', ({ id, report }, _from, bytes) => this.#end(id, { kind: 'reported', report, bytes }));
    mailbox.on('declined', ({ id }) => this.#end(id, { kind: 'unsent' }));
    mailbox.on('mislaid', ({ id }) => {
      const open = this.#open.get(id);
      if (open && !open.executor) this.#withdraw(open);
    });
    link.onLost((member) => {
      for (const open of [...this.#open.values()]) if (open.executor === member) this.#abandon(open);
    });
    // There is no telling which waiting jobs went with it, so all are taken back, and their owners send them again.
    link.onUpset(() => {
      for (const open of this.#open.values()) if (!open.executor) this.#withdraw(open);
    });
    link.presence.on('change', () => {
      const { census } = link.presence;
      for (const open of this.#open.values()) if (!open.executor && !isServed(census, open.queue)) this.#withdraw(open);
    });
  }

  /** `queue` is a provider's lane, or the queue of one node. */
  start(queue: string, order: Order, request: ClientRequest, lifeMs: number, listener: AttemptListener): void {
    const open: Open = { id: order.id, queue, listener, parkedBytes: 0, deliveredBytes: 0, reportedBytes: 0 };
    this.#open.set(order.id, open);
    if (this.#lanes.handOver(queue, order, request)) return;
    if (!this.#link.store.connected || this.#parkedBytes + request.body.length > PARKED_BYTES_CAP) {
      this.#end(order.id, { kind: 'unsent' });
      return;
    }
    open.parkedBytes = request.body.length;
    this.#parkedBytes += open.parkedBytes;
    const done = (error?: unknown): void => {
      open.issued = !error;
      if (!error) return;
      this.#warn(error);
      this.#withdraw(open);
    };
    this.#lanes.enqueue({ lane: queue, order, body: request.body, lifeMs, done });
  }

  /** Stops an attempt wherever it is. It still ends as usual, so that what it cost is known. */
  cancel(id: string): void {
    const open = this.#open.get(id);
    if (!open || open.lastCall) return;
    open.lastCall = setTimeout(() => this.#abandon(open), this.#link.leaseMs);
    if (open.executor) this.#link.mailbox.send(open.executor, 'cancel', { id });
    else this.#withdraw(open);
  }

  #started(id: string, executor: string): void {
    const open = this.#open.get(id);
    if (!open || open.lastCall) this.#link.mailbox.send(executor, 'cancel', { id });
    if (!open || open.executor) return;
    open.executor = executor;
    this.#unpark(open);
    open.listener.started();
  }

  #content(id: string, executor: string, head: Head | undefined, bytes: Buffer): void {
    const open = this.#open.get(id);
    open?.listener.content(bytes, head, () => {
      open.deliveredBytes += bytes.length;
      if (open.deliveredBytes - open.reportedBytes < REPLY_WINDOW_BYTES / 4) return;
      open.reportedBytes = open.deliveredBytes;
      this.#link.mailbox.send(executor, 'delivered', { id, bytes: open.deliveredBytes });
    });
  }

  async #withdraw(open: Open): Promise<void> {
    // If Redis is away, the reconnect is an upset that brings the attempt back here.
    const found = await this.#lanes.withdraw(open.id).catch(this.#warn);
    if (!found || open.executor) return;
    if (typeof found === 'string') {
      // A ticket that Redis had and has lost may have been claimed first.
      this.#end(open.id, { kind: found === 'unknown' && open.issued ? 'lost' : 'unsent' });
      return;
    }
    this.#started(open.id, found.executor);
    if (!this.#link.presence.has(found.executor)) this.#abandon(open);
  }

  /** An executor that was only paused finds the cancel when it wakes. */
  #abandon({ id, executor }: Open): void {
    this.#end(id, { kind: 'lost' });
    if (executor) this.#link.mailbox.send(executor, 'cancel', { id });
  }

  #unpark(open: Open): void {
    this.#parkedBytes -= open.parkedBytes;
    open.parkedBytes = 0;
  }

  #end(id: string, ending: Ending): void {
    const open = this.#open.get(id);
    if (!open) return;
    this.#open.delete(id);
    this.#unpark(open);
    clearTimeout(open.lastCall);
    open.listener.ended(ending);
  }
}
