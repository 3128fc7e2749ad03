import type { Order } from './messages.ts';
import type { Script, Store } from './redis.ts';

/** Long enough for an owner to learn who claimed its attempt after an outage. */
const REMEMBER_MS = 60_000;

export interface Ticket {
  order: Order;
  body: Buffer;
  lifeMs: number;
}

/**
 * An attempt's body on its way to another process. BullMQ may hand out a job twice, but a ticket is claimed once, and
 * that claim alone decides whether the attempt is sent. A ticket is good only in the run of Redis that took it, because
 * a replica or an append-only file may have missed the claim.
 */
export class Tickets {
  readonly #store: Store;
  readonly #claim: Script;
  readonly #withdraw: Script;

  constructor(store: Store) {
    this.#store = store;
    this.#claim = store.script('claimTickets', { binary: true });
    this.#withdraw = store.script('withdrawTicket');
  }

  async issue(tickets: readonly Ticket[]): Promise<void> {
    const { redis, keys, runId } = this.#store;
    const run = runId ? ['run', runId] : [];
    const pipeline = redis.pipeline();
    for (const { order, body, lifeMs } of tickets) {
      const key = keys.ticket(order.id);
      pipeline.hset(key, 'body', body, ...run).pexpire(key, lifeMs);
    }
    for (const [error] of (await pipeline.exec()) ?? []) if (error) throw error;
  }

  /**
   * The bodies of one owner's attempts, with null for each that is not to be sent. A claim that is repeated with the
   * same `token` gives `dropped` for the bodies that were in the lost reply.
   */
  async claim(orders: readonly Order[], executor: string, token: string): Promise<(Buffer | 'dropped' | null)[]> {
    const { keys } = this.#store;
    const bodies = (await this.#claim(
      [keys.leases, ...orders.map(({ id }) => keys.ticket(id))],
      [executor, orders[0]?.owner ?? '', REMEMBER_MS, this.#store.runId ?? (await this.#store.askRunId()), token],
    )) as (Buffer | null)[];
    return bodies.map((body) => (body?.length === 0 ? 'dropped' : body));
  }

  async withdraw(attempt: string): Promise<'withdrawn' | 'unknown' | { executor: string }> {
    const runId = this.#store.runId ?? (await this.#store.askRunId());
    const holder = (await this.#withdraw([this.#store.keys.ticket(attempt)], [REMEMBER_MS, runId])) as string | null;
    if (holder === null) return 'unknown';
    return holder === '' ? 'withdrawn' : { executor: holder };
  }
}
