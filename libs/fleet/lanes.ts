import type { ClientRequest } from '../protocol/types.ts';
import { REQUEST_CLASSES } from '../routing/types.ts';
import { takesHandOver } from './hand-over.ts';
import { type LaneServer, LaneWorker } from './lane-worker.ts';
import type { Link } from './link.ts';
import type { Order } from './messages.ts';
import { Tickets } from './tickets.ts';

/** The lanes, as one process sees them: those it can put work on, and those it takes work from. */
export class Lanes {
  readonly tickets: Tickets;
  readonly #link: Link;
  readonly #workers = new Map<string, LaneWorker>();

  constructor(link: Link) {
    this.#link = link;
    this.tickets = new Tickets(link.store);
  }

  /** Starts the attempt in this process, if it may skip the queue. */
  handOver(lane: string, order: Order, request: ClientRequest): boolean {
    const worker = this.#workers.get(lane);
    if (!takesHandOver(worker)) return false;
    worker.server.run(order, request, worker.server.reserve());
    return true;
  }

  async enqueue(lane: string, order: Order, body: Buffer, lifeMs: number): Promise<void> {
    const queue = this.#link.queues.get(lane);
    // Jobs with no priority, which here are the live ones, run before all others.
    const priority = REQUEST_CLASSES.indexOf(order.class);
    // One connection keeps commands in order, so the ticket is there before the job.
    await Promise.all([this.tickets.issue(order.id, body, lifeMs), queue.add(lane, order, { priority })]);
  }

  /** Takes work from exactly these lanes from now on. */
  async serve(lanes: readonly string[], serverFor: (lane: string) => LaneServer): Promise<void> {
    const dropped = [...this.#workers].filter(([lane]) => !lanes.includes(lane));
    for (const [lane] of dropped) this.#workers.delete(lane);
    for (const lane of lanes.filter((name) => !this.#workers.has(name))) {
      this.#workers.set(lane, new LaneWorker(lane, serverFor(lane), this.#link, this.tickets));
    }
    await Promise.all(dropped.map(([, worker]) => worker.close()));
  }

  /** Tells the worker of a lane that there may be room again. */
  wake(lane: string): void {
    this.#workers.get(lane)?.wake();
  }
}
