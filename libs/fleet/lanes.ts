import { coalesce } from '../common/coalesce.ts';
import { Roster } from '../common/roster.ts';
import type { ClientRequest } from '../protocol/types.ts';
import { takesHandOver } from './hand-over.ts';
import { addJob, type LaneServer, LaneWorker } from './lane-worker.ts';
import type { Link } from './link.ts';
import type { Order } from './messages.ts';
import { type Ticket, Tickets } from './tickets.ts';

/** Several executors still share a burst, and one reply of Redis stays small. */
const JOB_SIZE = { orders: 32, bytes: 2 ** 20 };

interface Posting extends Ticket {
  lane: string;
  /** Called once, unless it is withdrawn before it reaches Redis. */
  done(error?: unknown): void;
}

/** One job for each lane and class, or more where it would be too large. */
function intoJobs(postings: Iterable<Posting>): Posting[][] {
  const jobs: Posting[][] = [];
  const filling = new Map<string, { job: Posting[]; bytes: number }>();
  for (const posting of postings) {
    const key = `${posting.order.class} ${posting.lane}`;
    let open = filling.get(key);
    if (!open || open.job.length >= JOB_SIZE.orders || open.bytes >= JOB_SIZE.bytes) {
      open = { job: [], bytes: 0 };
      filling.set(key, open);
      jobs.push(open.job);
    }
    open.job.push(posting);
    open.bytes += posting.body.length;
  }
  return jobs;
}

/** The lanes, as one process sees them: those it can put work on, and those it takes work from. */
export class Lanes {
  readonly #tickets: Tickets;
  readonly #link: Link;
  readonly #workers = new Map<string, LaneWorker>();
  readonly #unposted = new Roster<string, Posting>();
  readonly #postSoon = coalesce<void>(() => {
    for (const job of intoJobs(this.#unposted.values())) this.#post(job);
    for (const id of this.#unposted.keys()) this.#unposted.delete(id);
  });

  constructor(link: Link) {
    this.#link = link;
    this.#tickets = new Tickets(link.store);
  }

  /** Starts the attempt in this process, if it may skip the queue. */
  handOver(lane: string, order: Order, request: ClientRequest): boolean {
    const worker = this.#workers.get(lane);
    if (!takesHandOver(worker)) return false;
    worker.server.run(order, request, worker.server.reserve());
    return true;
  }

  /** The attempts of one turn of the event loop share a job. */
  enqueue(posting: Posting): void {
    this.#unposted.set(posting.order.id, posting);
    this.#postSoon();
  }

  async withdraw(attempt: string): ReturnType<Tickets['withdraw']> {
    return this.#unposted.delete(attempt) ? 'withdrawn' : this.#tickets.withdraw(attempt);
  }

  /** Takes work from exactly these lanes from now on. */
  async serve(lanes: readonly string[], serverFor: (lane: string) => LaneServer): Promise<void> {
    const dropped = [...this.#workers].filter(([lane]) => !lanes.includes(lane));
    for (const [lane] of dropped) this.#workers.delete(lane);
    for (const lane of lanes.filter((name) => !this.#workers.has(name))) {
      this.#workers.set(lane, new LaneWorker(lane, serverFor(lane), this.#link, this.#tickets));
    }
    await Promise.all(dropped.map(([, worker]) => worker.close()));
  }

  /** Tells the worker of a lane that there may be room again. */
  wake(lane: string): void {
    this.#workers.get(lane)?.wake();
  }

  async #post(job: Posting[]): Promise<void> {
    const orders = job.map(({ order }) => order);
    // One connection keeps commands in order, so the tickets are there before the job.
    const error = await Promise.all([this.#tickets.issue(job), addJob(this.#link, job[0]?.lane ?? '', orders)]).then(
      () => undefined,
      (cause) => cause,
    );
    for (const { done } of job) done(error);
  }
}
