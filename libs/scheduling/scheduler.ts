import type { PrefixHash } from '../protocol/prefix.ts';
import { byUrgency, type Claim, type Entry, type Grant, LIVE, type Refusal, type Result } from './claim.ts';
import { ClientQuotas } from './client-quotas.ts';
import type { Flow } from './fair-queue.ts';
import { Line } from './line.ts';
import type { NodeOffer } from './node.ts';
import { NodePool, type SeatUse } from './node-pool.ts';
import type { Choice } from './pool.ts';
import { ProviderPool } from './provider-pool.ts';
import type { StatedLimits } from './stated-limits.ts';
import type { Demand } from './swaps.ts';

/** Live requests of one client in one lane. */
export const MAX_WAITING = 10_000;
const LANE_FULL: Refusal = { cause: 'lane_full', retryAfterMs: 1000 };
/** A longer estimate is not to be trusted. */
const LONGEST_RETRY_AFTER_MS = 300_000;

/** What the fleet can serve. */
export interface Capacity {
  lanes: ReadonlyMap<string, { slots: number }>;
  nodes: readonly NodeOffer[];
}

export interface LaneLoad {
  waiting: number;
  running: number;
  oldestMs: number;
}

export interface Decisions {
  granted(entry: Entry, grant: Grant): void;
  /** The claim's attempt should stop, and ask again. It may be said more than once. */
  recalled(entry: Entry): void;
}

/**
 * Decides which attempt starts next, and where. It does no I/O and has no clock: call `review` every few milliseconds
 * while something waits, as time alone can let a claim start. Neither callback may call back into it.
 */
export class Scheduler {
  readonly #decisions: Decisions;
  readonly #nodes = new NodePool();
  readonly #providers = new ProviderPool();
  readonly #quotas = new ClientQuotas();
  readonly #lines = new Map<string, Line>();
  readonly #waiting = new Set<Line>();
  #lanes: Capacity['lanes'] = new Map();

  constructor(decisions: Decisions) {
    this.#decisions = decisions;
  }

  get hasWaiting(): boolean {
    return this.#waiting.size > 0;
  }

  update({ lanes, nodes }: Capacity, now: number): void {
    this.#lanes = lanes;
    for (const [lane, line] of this.#lines) line.slots = lanes.get(lane)?.slots ?? 0;
    this.#nodes.update(nodes, now);
    this.review(now);
  }

  submit(entry: Entry, now: number): Refusal | undefined {
    const { claim } = entry;
    const line = this.#lineOf(claim);
    const eager = line.pool.arrive(entry, now);
    // A client with limits may have older claims in other lanes.
    const first = claim.clientLimits ? !this.hasWaiting : line.queue.size === 0;
    if (!this.hasWaiting) this.#quotas.keepFor([]);
    const choice = first && line.hasRoom(claim) && this.#quotas.allows(claim, now) && line.pool.chooseAlone(entry, now);
    if (choice) return void this.#start(line, choice, now);

    const refusal = claim.rank === LIVE ? this.#refusal(line, claim, now) : undefined;
    if (refusal) return refusal;
    line.push(entry, eager || claim.again === true, now);
    this.#waiting.add(line);
    this.review(now);
    return undefined;
  }

  /** Takes over a place that another scheduler granted. */
  adopt(entry: Entry, grant: Grant, now: number): void {
    this.#occupy(this.#lineOf(entry.claim), { entry, node: grant.node }, now);
  }

  /** The answer has begun. */
  begun(entry: Entry, limits: StatedLimits | undefined, now: number): void {
    if (entry.claim.model === undefined) this.#providers.begun(entry, limits, now);
    this.review(now);
  }

  /** Ends a claim, waiting or granted. Call `review` afterwards. */
  release(entry: Entry, result: Result | undefined, now: number): void {
    const line = this.#lineOf(entry.claim);
    if (entry.grantedAt === undefined) {
      line.queue.remove(entry);
      if (line.queue.size === 0) this.#waiting.delete(line);
      if (!this.hasWaiting) this.#nodes.plan(new Map(), now);
      return;
    }
    line.ended(entry, result, now);
    line.pool.release(entry, result, now);
    if (line.queue.size > 0) this.#nodes.turnedOver(entry, result, now);
    this.#quotas.release(entry.claim, result, now);
  }

  /** Starts all that can start. */
  review(now: number): void {
    if (!this.hasWaiting) return;
    this.#quotas.keepFor(this.#limitedByTokens());
    const demands = this.#demands(now);
    this.#nodes.plan(demands, now);
    let granted = false;
    for (const line of this.#byUrgency()) while (this.#admit(line, now)) granted = true;
    const unmet = granted ? this.#demands(now) : demands;
    if (unmet.size === 0) this.#nodes.plan(unmet, now);
    for (const demand of unmet.values()) {
      for (const entry of this.#nodes.inTheWay(demand, now)) this.#decisions.recalled(entry);
    }
  }

  /** For each route that has a part of a prompt cached, about how many tokens. */
  warmTokens(
    prefixes: readonly PrefixHash[],
    now: number,
  ): { providers: Record<string, number>; models: Map<string, number> } {
    return { providers: this.#providers.caches.warmTokens(prefixes, now), models: this.#nodes.warmTokens(prefixes) };
  }

  load(now: number): { lanes: Record<string, LaneLoad>; nodes: Map<string, number> } {
    const lanes = [...this.#lines].map(([lane, { queue, running }]): [string, LaneLoad] => {
      const oldestMs = Math.max(0, ...queue.flows().map(({ head }) => now - head.since));
      return [lane, { waiting: queue.size, running, oldestMs }];
    });
    return { lanes: Object.fromEntries(lanes), nodes: this.#nodes.running() };
  }

  seats(): SeatUse[] {
    return this.#nodes.seats();
  }

  #lineOf({ lane, model }: Claim): Line {
    const known = this.#lines.get(lane);
    if (known) return known;
    const line = new Line(model === undefined ? this.#providers : this.#nodes);
    line.slots = this.#lanes.get(lane)?.slots ?? 0;
    this.#lines.set(lane, line);
    return line;
  }

  #refusal(line: Line, claim: Claim, now: number): Refusal | undefined {
    if (line.queue.countOf(claim) >= MAX_WAITING) return LANE_FULL;
    const { all, own } = line.queue.backlogs(claim);
    const concurrency = claim.clientLimits?.concurrency ?? 0;
    const waits = {
      client_limit: Math.max(this.#quotas.waitMs(own.mean, own.ahead, now), line.waitMs(own.ahead, concurrency)),
      lane_slow: Math.max(line.pool.waitMs(all.mean, all.ahead, now), line.waitMs(all.ahead, line.slots)),
    };
    const cause = waits.client_limit > waits.lane_slow ? 'client_limit' : 'lane_slow';
    const lateMs = waits[cause] - claim.startWithinMs;
    const retryAfterMs = Math.ceil(Math.min(Math.max(1000, lateMs), LONGEST_RETRY_AFTER_MS));
    return lateMs > 0 ? { cause, retryAfterMs } : undefined;
  }

  /** The first claim of each flow whose client has a limit on tokens, the most urgent first. */
  #limitedByTokens(): Claim[] {
    const heads: Entry[] = [];
    for (const line of this.#waiting) {
      for (const { head } of line.flows()) if (head.claim.clientLimits?.tokens_per_minute) heads.push(head);
    }
    return heads.sort(byUrgency).map(({ claim }) => claim);
  }

  #openFlows(line: Line, now: number): Flow[] {
    return line.flows().filter(({ head }) => this.#quotas.allows(head.claim, now));
  }

  #demands(now: number): Map<string, Demand> {
    const demands = new Map<string, Demand>();
    for (const line of this.#waiting) {
      const demand = line.pool === this.#nodes ? line.demand(this.#openFlows(line, now)) : undefined;
      if (demand) demands.set(demand.model, demand);
    }
    return demands;
  }

  /** It matters to a client with limits, which may have room for a claim in only one of its lanes. */
  #byUrgency(): Line[] {
    const headOf = ({ queue }: Line): Entry => (queue.flows()[0] as Flow).head;
    return [...this.#waiting].sort((a, b) => byUrgency(headOf(a), headOf(b)));
  }

  #admit(line: Line, now: number): boolean {
    const flows = this.#openFlows(line, now);
    const choice = flows[0] && line.hasRoom(flows[0].head.claim) && line.pool.choose(flows, now);
    if (!choice) return false;
    line.serve(choice.entry, now);
    if (line.queue.size === 0) this.#waiting.delete(line);
    this.#start(line, choice, now);
    return true;
  }

  #start(line: Line, choice: Choice, now: number): void {
    this.#decisions.granted(choice.entry, this.#occupy(line, choice, now));
  }

  #occupy(line: Line, choice: Choice, now: number): Grant {
    choice.entry.grantedAt = now;
    line.started(choice.entry.claim);
    this.#quotas.take(choice.entry.claim, now);
    choice.entry.grant = line.pool.take(choice, now);
    return choice.entry.grant;
  }
}
