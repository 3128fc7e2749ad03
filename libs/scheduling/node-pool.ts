import type { PrefixHash } from '../protocol/prefix.ts';
import { CALIBRATION, type Entry, type Grant, LIVE, type Result } from './claim.ts';
import type { Flow } from './fair-queue.ts';
import { Node, type NodeOffer, type Site, sitesOf } from './node.ts';
import { announce, bestPlacement } from './placement.ts';
import type { Choice, Pool } from './pool.ts';
import type { Seat, Tally } from './seat.ts';
import { type Demand, planSwaps } from './swaps.ts';

/** One model on one node, by name. */
export interface SeatUse extends Tally {
  node: string;
  model: string;
  slots: number;
  busySlots: number;
}

/** Places on the fleet's own nodes. */
export class NodePool implements Pool {
  readonly #nodes = new Map<string, Node>();
  readonly #sites = new Map<Entry, Site>();

  update(offers: readonly NodeOffer[], now: number): void {
    for (const id of this.#nodes.keys()) if (!offers.some(({ queue }) => queue === id)) this.#nodes.delete(id);
    for (const offer of offers) {
      const node = this.#nodes.get(offer.queue) ?? new Node(offer.queue);
      this.#nodes.set(offer.queue, node);
      node.update(offer, now);
    }
  }

  /** Decides which nodes change their model. */
  plan(demands: ReadonlyMap<string, Demand>, now: number): void {
    for (const node of this.#nodes.values()) node.settle(now);
    planSwaps([...this.#nodes.values()], demands, now);
  }

  arrive(entry: Entry, now: number): boolean {
    for (const node of this.#nodes.values()) node.settle(now);
    return entry.claim.prefixes !== undefined && announce(entry, this.#hosts(entry, now), now);
  }

  choose(flows: readonly Flow[], now: number): Choice | undefined {
    if (!flows[0]) return undefined;
    const hosts = this.#hosts(flows[0].head, now);
    const free = hosts.filter(({ node, seat }) => node.hasSlot(seat));
    const choice = this.#chooseAmong(flows, hosts, free, now);
    if (choice) return choice;
    const soon = hosts.filter(
      ({ node, seat }) => !node.nearby && seat.resident && seat.freeSlots === 0 && seat.takesAhead(now),
    );
    return this.#chooseAmong(
      flows.filter(({ head }) => head.claim.rank !== CALIBRATION),
      hosts,
      soon,
      now,
    );
  }

  #chooseAmong(
    flows: readonly Flow[],
    hosts: readonly Site[],
    sites: readonly Site[],
    now: number,
  ): Choice | undefined {
    let free = sites;
    for (const flow of flows) {
      // Flows come in the order of their classes.
      if (flow.head.claim.rank === CALIBRATION) free = free.filter(({ node }) => node.admits(CALIBRATION));
      let candidates = free.length > 0 ? [...flow.candidates()] : [];
      while (free.length > 0) {
        const placement = bestPlacement(candidates, hosts, free, now);
        if (!placement) break;
        const { entry, site } = placement;
        if (site.seat.fits(entry.claim)) return { entry, node: site.node.id };
        // One node's pool is kept for it, or smaller claims would pass it for ever. The others work on.
        free = free.filter((other) => other !== site);
        candidates = candidates.filter((other) => other !== entry);
      }
    }
    return undefined;
  }

  chooseAlone(entry: Entry, now: number): Choice | undefined {
    const hosts = this.#hosts(entry, now);
    const free = hosts.filter(
      ({ node, seat }) => node.hasSlot(seat) && node.admits(entry.claim.rank) && seat.fits(entry.claim),
    );
    const site = hosts.length === 1 && !entry.claim.prefixes ? free[0] : bestPlacement([entry], hosts, free, now)?.site;
    return site && { entry, node: site.node.id };
  }

  waitMs(): number {
    return 0;
  }

  take({ entry, node: id }: Choice, now: number): Grant {
    const node = this.#nodes.get(id as string);
    const seat = node?.seats.get(entry.claim.model as string);
    if (node && seat) {
      node.take(seat, entry, now);
      this.#sites.set(entry, { node, seat });
    }
    return { node: id, loading: seat !== undefined && node?.loading === seat };
  }

  release(entry: Entry, result: Result | undefined, now: number): void {
    const site = this.#sites.get(entry);
    this.#sites.delete(entry);
    site?.node.release(site.seat, entry, result, now);
  }

  turnedOver({ claim, grant }: Entry, result: Result | undefined, now: number): void {
    if (grant?.node === undefined || result?.end !== 'answered' || result.tookMs === undefined) return;
    this.#nodes
      .get(grant.node)
      ?.seats.get(claim.model as string)
      ?.turnedOver(result.tookMs, now);
  }

  /** The calibration calls that stand between live requests and a slot, as many as would give each a slot. */
  inTheWay({ model, rank, count }: Demand, now: number): Entry[] {
    const calibrating = ({ running }: Seat): Entry[] =>
      [...running.keys()].filter(({ claim }) => claim.rank === CALIBRATION);
    const hosts =
      rank === LIVE ? sitesOf(this.#nodes.values(), model, now).filter(({ node, seat }) => node.hosts(seat)) : [];
    return [
      ...hosts.flatMap(({ seat }) => calibrating(seat)).slice(0, count),
      ...hosts.flatMap(({ node, seat }) => (seat.resident ? [] : node.evictedBy(seat).flatMap(calibrating))),
    ];
  }

  /** For each model that some node has a part of the prompt cached for, about how many tokens. */
  warmTokens(prefixes: readonly PrefixHash[]): Map<string, number> {
    const warm = new Map<string, number>();
    for (const node of this.#nodes.values()) {
      for (const [model, { cache }] of node.seats) {
        const match = cache.match(prefixes);
        if (cache.holds(match) && match.tokens > (warm.get(model) ?? 0)) warm.set(model, match.tokens);
      }
    }
    return warm;
  }

  /** By each node's queue. */
  running(): Map<string, number> {
    return new Map([...this.#nodes].map(([id, { running }]) => [id, running]));
  }

  seats(): SeatUse[] {
    return [...this.#nodes.values()].flatMap(({ name: node, seats }) =>
      [...seats].map(([model, { offer, freeSlots, tally }]) => ({
        node,
        model,
        slots: offer.slots,
        busySlots: offer.slots - freeSlots,
        ...tally,
      })),
    );
  }

  #hosts({ claim }: Entry, now: number): Site[] {
    return sitesOf(this.#nodes.values(), claim.model as string, now).filter(({ node, seat }) => node.hosts(seat));
  }
}
