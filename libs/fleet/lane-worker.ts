import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Worker } from 'bullmq';
import type { ClientRequest } from '../protocol/types.ts';
import { REQUEST_CLASSES } from '../routing/types.ts';
import { warner } from '../telemetry/log.ts';
import type { NearbyWorker } from './hand-over.ts';
import type { Link } from './link.ts';
import type { Order } from './messages.ts';
import { BLOCK_SECONDS } from './redis.ts';
import type { Tickets } from './tickets.ts';

const RETRY_MS = 200;

/** Gives a slot back. */
export type Release = () => void;

/** The executor's side of a lane. */
export interface LaneServer {
  hasRoom(): boolean;
  /** Takes a slot; called only while there is room. */
  reserve(): Release;
  /** Makes the attempt, and gives the slot back before it reports the end. */
  run(order: Order, request: ClientRequest | Buffer, release: Release): void;
}

/** A job holds attempts of one owner and class. Those with no priority, which are the live ones, run before all others. */
export async function addJob({ queues }: Link, lane: string, orders: Order[], { lifo = false } = {}): Promise<void> {
  await queues.get(lane).add(lane, orders, { priority: REQUEST_CLASSES.indexOf(orders[0]?.class ?? 'live'), lifo });
}

/**
 * Takes a lane's jobs, each only with a slot in hand. BullMQ's own loop cannot do that, as it takes a job first.
 * A job is finished as soon as it is taken: from then on the executor's presence is its lock.
 */
export class LaneWorker implements NearbyWorker {
  readonly server: LaneServer;
  readonly #lane: string;
  readonly #link: Link;
  readonly #tickets: Tickets;
  readonly #worker: Worker<Order[]>;
  readonly #warn: (error: unknown) => void;
  #onRoom: (() => void) | undefined;
  #taking: Promise<unknown> | undefined;
  #hasJobs = false;
  #tookOwn = false;
  #closed = false;

  constructor(lane: string, server: LaneServer, link: Link, tickets: Tickets) {
    this.#lane = lane;
    this.server = server;
    this.#link = link;
    this.#tickets = tickets;
    this.#warn = warner(link.log, `cannot take work from the lane ${lane}`);
    this.#worker = link.queues.worker<Order[]>(lane, null);
    this.#worker.startStalledCheckTimer().catch(this.#warn);
    this.#loop();
  }

  /** This process's own jobs do not count: each would send the next through Redis too, for as long as the load lasts. */
  get backlog(): boolean {
    return this.#hasJobs && !this.#tookOwn;
  }

  hasRoom(): boolean {
    return !this.#closed && this.server.hasRoom();
  }

  /** To be called whenever there may be room again. */
  wake(): void {
    this.#onRoom?.();
    this.#onRoom = undefined;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.wake();
    if (this.#link.store.connected) await this.#taking?.catch(this.#warn);
    await this.#worker.close(true);
  }

  async #loop(): Promise<void> {
    while (!this.#closed) {
      try {
        await this.#step();
      } catch (error) {
        if (this.#closed) return;
        this.#warn(error);
        // BullMQ closes a blocking connection that has gone silent, and only its own loop would open it again.
        await this.#worker.getBackend().reconnectBlocking().catch(this.#warn);
        await delay(RETRY_MS);
      }
    }
  }

  async #step(): Promise<void> {
    if (!this.server.hasRoom() || !this.#link.store.connected) {
      if (this.#hasJobs) this.#link.queues.passOn(this.#lane).catch(this.#warn);
      await (this.#link.store.connected ? this.#room() : delay(RETRY_MS));
      return;
    }
    const taking = this.#take(this.server.reserve());
    this.#taking = taking;
    this.#hasJobs = await taking;
    if (!this.#hasJobs && !this.#closed)
      this.#hasJobs = (await this.#worker.getBackend().waitForJob(BLOCK_SECONDS)) !== null;
  }

  #room(): Promise<void> {
    return new Promise((resolve) => {
      this.#onRoom = resolve;
    });
  }

  /** Whether the lane had a job. */
  async #take(release: Release): Promise<boolean> {
    const { presence } = this.#link;
    const slots = [release];
    try {
      const job = await this.#worker.getNextJob(presence.id, { block: false });
      if (!job) return false;
      this.#tookOwn = job.data[0]?.owner === presence.id;
      job.moveToCompleted(null, presence.id, false).catch(this.#warn);
      while (slots.length < job.data.length && this.server.hasRoom()) slots.push(this.server.reserve());
      const orders = job.data.slice(0, slots.length);
      const rest = job.data.slice(slots.length);
      if (rest.length > 0)
        addJob(this.#link, this.#lane, rest, { lifo: true }).catch(() => this.#tell('mislaid', rest));
      const bodies = await this.#claim(orders);
      for (const [index, order] of orders.entries()) {
        const body = bodies[index];
        if (body === 'dropped') this.#tell('declined', [order]);
        else if (body) this.server.run(order, body, slots.pop() as Release);
      }
      return true;
    } finally {
      for (const unused of slots) unused();
    }
  }

  /** Only Redis knows which tickets a failed claim took, and another executor may have the others. */
  async #claim(orders: readonly Order[]): ReturnType<Tickets['claim']> {
    const token = randomUUID();
    for (;;) {
      try {
        return await this.#tickets.claim(orders, this.#link.presence.id, token);
      } catch (error) {
        if (this.#closed) throw error;
        this.#warn(error);
        await delay(RETRY_MS);
      }
    }
  }

  #tell(what: 'declined' | 'mislaid', orders: readonly Order[]): void {
    for (const { owner, id } of orders) this.#link.mailbox.send(owner, what, { id });
  }
}
