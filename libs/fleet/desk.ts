import { Roster } from '../common/roster.ts';
import type { Claim, Entry, Grant } from '../scheduling/claim.ts';
import type { SeatUse } from '../scheduling/node-pool.ts';
import { type LaneLoad, Scheduler } from '../scheduling/scheduler.ts';
import { laneOf } from './advert.ts';
import type { Errand } from './errands.ts';
import type { Fleet } from './fleet.ts';
import type { Link } from './link.ts';
import type { Messages } from './messages.ts';

const REVIEW_MS = 10;
const SWEEP_MS = 1000;

/** For each route that has some of these prefixes cached, about how many tokens. */
export const WARM_ROUTES: Errand<NonNullable<Claim['prefixes']>, Record<string, number>> = { name: 'warm routes' };

export interface FleetLoad {
  lanes: Record<string, LaneLoad>;
  /** Calls running, by each node's queue. */
  nodes: Record<string, number>;
}

const LOAD: Errand<null, FleetLoad> = { name: 'load' };

/** What waits and what runs, as the fleet's scheduler sees it. Undefined if there is none, or it does not answer. */
export async function fleetLoad({ link, errands }: Fleet): Promise<FleetLoad | undefined> {
  const { desk } = link.presence.census;
  return desk === undefined ? undefined : errands.ask(desk, LOAD, null, link.leaseMs).catch(() => undefined);
}

/**
 * A scheduler that owners reach by mail. Every owner has one, and all ask the one that the census names, so that
 * fairness, limits, swaps and caches are decided for the whole fleet in one place. It keeps nothing that matters:
 * owners restate their claims to its successor, and the rest is learned again.
 */
export class Desk {
  readonly #link: Link;
  readonly #scheduler: Scheduler;
  readonly #owners = new Map<string, Roster<string, Entry>>();
  readonly #sweeper: NodeJS.Timeout;
  #timer: NodeJS.Timeout | undefined;

  constructor({ link, errands }: Fleet) {
    const { mailbox, presence } = link;
    this.#link = link;
    const scheduler = new Scheduler({
      granted: ({ owner, claim }, grant) => mailbox.send(owner, 'granted', { id: claim.id, grant }),
      recalled: ({ owner, claim }) => mailbox.send(owner, 'recalled', { id: claim.id }),
    });
    this.#scheduler = scheduler;
    mailbox.on('claim', (claim, owner) => this.#add(owner, claim));
    mailbox.on('claims', (claims, owner) => this.#reconcile(owner, claims));
    mailbox.on('begun', ({ id, limits }, owner) => {
      const entry = this.#owners.get(owner)?.get(id);
      if (entry) scheduler.begun(entry, limits, Date.now());
    });
    mailbox.on('release', ({ id, result }, owner) => {
      this.#release(owner, id, result);
      scheduler.review(Date.now());
    });
    mailbox.on('gap', (owner) => mailbox.send(owner, 'restate', {}));
    presence.on('left', () => this.#sweep());
    this.#sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
    presence.on('change', () => this.#update());
    this.#update();
    errands.handle(WARM_ROUTES, async (prefixes) => {
      const { providers, models } = scheduler.warmTokens(prefixes, Date.now());
      for (const [model, tokens] of models) providers[laneOf({ model })] = tokens;
      return providers;
    });
    errands.handle(LOAD, async () => {
      const { lanes, nodes } = scheduler.load(Date.now());
      return { lanes, nodes: Object.fromEntries(nodes) };
    });
    presence.advertise({ desk: { member: presence.id, since: Date.now() } });
  }

  /** Empty unless this is the desk that the census names, so that the fleet's processes add up. */
  seats(): SeatUse[] {
    const { presence } = this.#link;
    return presence.census.desk === presence.id ? this.#scheduler.seats() : [];
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await this.#link.presence.advertise({ desk: undefined });
  }

  #update(): void {
    const { presence } = this.#link;
    const isNearby = (queue: string): boolean => presence.find(({ node }) => node?.queue === queue)[0] === presence.id;
    const nodes = presence.census.nodes.map((node) => ({ ...node, nearby: isNearby(node.queue) }));
    this.#scheduler.update({ lanes: presence.census.lanes, nodes }, Date.now());
  }

  #add(owner: string, claim: Claim, held?: Grant): void {
    const entries = this.#owners.get(owner) ?? new Roster<string, Entry>();
    this.#owners.set(owner, entries);
    if (entries.has(claim.id)) return;
    const now = Date.now();
    const entry: Entry = { claim, owner, since: now - claim.waitedMs };
    entries.set(claim.id, entry);
    const refusal = held ? this.#scheduler.adopt(entry, held, now) : this.#scheduler.submit(entry, now);
    if (refusal) {
      entries.delete(claim.id);
      this.#link.mailbox.send(owner, 'refused', { id: claim.id, refusal });
    }
    this.#keepReviewing();
  }

  #release(owner: string, id: string, result?: Messages['release']['result']): void {
    const entries = this.#owners.get(owner);
    const entry = entries?.get(id);
    if (!entry) return;
    entries?.delete(id);
    this.#scheduler.release(entry, result, Date.now());
  }

  /** Makes an owner's claims here exactly those that it says it has. Places in use are counted before any is granted. */
  #reconcile(owner: string, claims: Messages['claims']): void {
    const stated = new Map(claims.map(({ claim, held }) => [claim.id, held]));
    for (const { claim, grant } of [...(this.#owners.get(owner)?.values() ?? [])]) {
      const { id } = claim;
      if (!stated.has(id) || (stated.get(id) && !grant)) this.#release(owner, id);
      else if (grant && !stated.get(id)) this.#link.mailbox.send(owner, 'granted', { id, grant });
    }
    for (const { claim, held } of claims) if (held) this.#add(owner, claim, held);
    for (const { claim, held } of claims) if (!held) this.#add(owner, claim);
  }

  /** An owner that only seemed dead finds the request to restate when it is back. */
  #sweep(): void {
    for (const [owner, entries] of this.#owners) {
      if (this.#link.presence.has(owner)) continue;
      for (const id of [...entries.keys()]) this.#release(owner, id);
      this.#owners.delete(owner);
      this.#link.mailbox.send(owner, 'restate', {});
    }
  }

  #keepReviewing(): void {
    if (this.#timer || !this.#scheduler.hasWaiting) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#scheduler.review(Date.now());
      this.#keepReviewing();
    }, REVIEW_MS).unref();
  }
}
