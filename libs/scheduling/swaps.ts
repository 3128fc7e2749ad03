import { BATCH, CALIBRATION, LIVE } from './claim.ts';
import { type Node, type Site, sitesOf } from './node.ts';
import type { Seat } from './seat.ts';

/** An idle model stays for this part of a load, because a caller that was just answered often asks again at once. */
const LINGER_SHARE = 0.02;
/** A swap begins a little before the maximum wait is up, so that our own delays do not add to it. */
const EARLY_SHARE = 0.9;
/** Batch work is fed a few lines at a time, so its lane can be empty for a moment. */
const BATCH_LINGER_MS = 250;
/** A burst's other models get this long to show up before an empty node goes to a second copy of the first. */
const COPY_AFTER_MS = 200;
/** Batch work takes a busy node after this many maximum waits or loads, whichever is longer. */
const BATCH_PATIENCE = { maxWaits: 10, loads: 20 };

/** The work that is waiting for one model, as far as its clients' limits would let it start. */
export interface Demand {
  model: string;
  count: number;
  /** Of the most urgent class among it, and the oldest claim in that class. */
  rank: number;
  since: number;
  maxWaitMs: number;
  batches: ReadonlySet<string | undefined>;
  /** Since when the lane has had a queue without a break. */
  backlogSince: number;
  answerMs: number;
}

interface Scene {
  nodes: readonly Node[];
  demands: ReadonlyMap<string, Demand>;
  now: number;
}

/** What a node would give up for another model. */
interface Loss extends Site {
  evicted: Seat[];
  /** The most urgent class that runs on the evicted models or waits for them; Infinity if they are idle. */
  rank: number;
  /** Other nodes serve all of them. */
  redundant: boolean;
  usedAt: number;
}

const slotsOf = (sites: readonly Site[]): number => sites.reduce((sum, { seat }) => sum + seat.offer.slots, 0);

function hostsOf(model: string, { nodes, now }: Scene, except?: Node): Site[] {
  return sitesOf(nodes, model, now).filter(({ node, seat }) => node !== except && node.hosts(seat));
}

/** How long the hosts would take to start all that is waiting. */
function drainMs(demand: Demand | undefined, hosts: readonly Site[]): number {
  return demand ? (demand.count * demand.answerMs) / slotsOf(hosts) : 0;
}

function lossAt(site: Site, scene: Scene): Loss {
  const evicted = site.node.evictedBy(site.seat);
  const ranks = evicted.flatMap(({ offer, running }) => [
    scene.demands.get(offer.id)?.rank ?? Infinity,
    ...[...running.keys()].map(({ claim }) => claim.rank),
  ]);
  return {
    ...site,
    evicted,
    rank: Math.min(...ranks),
    redundant: evicted.every(({ offer }) => hostsOf(offer.id, scene, site.node).length > 0),
    usedAt: Math.max(...evicted.map(({ usedAt }) => usedAt)),
  };
}

/** Background work waits out a whole load, or a trickle of live requests would pay for two loads each. */
function lingerMs(demand: Demand, { node, seat, evicted, redundant }: Loss): number {
  const usedBy = Math.min(...evicted.map((other) => other.usedBy));
  if (redundant || demand.rank < usedBy) return 0;
  if (demand.rank > usedBy) return node.loadMs(seat);
  return Math.max(node.loadMs(seat) * LINGER_SHARE, demand.rank === BATCH ? BATCH_LINGER_MS : 0);
}

/** A batch does not interrupt itself: its lines for the loaded model go first, however many there are. */
function isOwnWork(demand: Demand, { evicted, rank }: Loss, { demands }: Scene): boolean {
  const there = evicted.flatMap(({ offer, running }) => [
    ...(demands.get(offer.id)?.batches ?? []),
    ...[...running.keys()].map(({ claim }) => claim.batch),
  ]);
  return rank === BATCH && [...demand.batches].every((batch) => there.includes(batch));
}

/**
 * A model that the last load cut off, or whose work was late before that load ended, lets the loaded one have a whole
 * turn. Otherwise busy models would do little but load.
 */
function waitCountsFrom({ rank, since, maxWaitMs }: Demand, { node, seat }: Site): number {
  const cutOff = node.loadBeganAt - seat.usedAt < node.loadMs(seat) * LINGER_SHARE;
  return rank === LIVE && !cutOff && since + maxWaitMs > node.readyAt ? since : Math.max(since, node.readyAt);
}

/** Whether a model that no node has in memory may take this node. */
function mayLoad(demand: Demand, loss: Loss, scene: Scene): boolean {
  const { node, seat, rank } = loss;
  const { now } = scene;
  const idle = rank === Infinity;
  if (demand.rank === CALIBRATION && [...scene.demands.values()].some((other) => other.rank < CALIBRATION))
    return false;
  if (idle && now - loss.usedAt >= lingerMs(demand, loss)) return true;
  if (demand.rank === CALIBRATION) return false;
  if (rank === CALIBRATION) return true;
  if (node.loading) return false;
  const loadMs = node.loadMs(seat);
  const outranks = !idle && (demand.rank < rank || (demand.rank === rank && loss.redundant));
  if (outranks) return now - node.readyAt >= Math.min(loadMs, demand.maxWaitMs);

  const waitedMs = now - waitCountsFrom(demand, loss);
  if (demand.rank === LIVE) return waitedMs >= demand.maxWaitMs * EARLY_SHARE;
  const patienceMs = Math.max(demand.maxWaitMs * BATCH_PATIENCE.maxWaits, loadMs * BATCH_PATIENCE.loads);
  return waitedMs >= patienceMs && !isOwnWork(demand, loss, scene);
}

/** Whether a model that is served, but has a queue, may take this node too. A swap there and back costs two loads. */
function mayCopy(demand: Demand, hosts: readonly Site[], loss: Loss, scene: Scene): boolean {
  const { node, seat, evicted, rank } = loss;
  const backlogMs = scene.now - demand.backlogSince;
  if (demand.rank === CALIBRATION || backlogMs < COPY_AFTER_MS) return false;
  if (evicted.length === 0) return true;
  if (node.loading) return false;
  const loadMs = node.loadMs(seat);
  const gainMs = drainMs(demand, hosts) - 2 * loadMs;
  if (rank === Infinity) {
    const idleMs = scene.now - loss.usedAt;
    return (gainMs > 0 && idleMs >= lingerMs(demand, loss)) || (idleMs >= 2 * loadMs && backlogMs >= loadMs);
  }
  if (!loss.redundant || demand.rank > rank) return false;
  const harms = evicted.map(({ offer }) => drainMs(scene.demands.get(offer.id), hostsOf(offer.id, scene, node)));
  return gainMs > (demand.rank < rank ? 0 : 2 * Math.max(...harms));
}

function cheaper(a: Loss, b: Loss): number {
  const costs = ({ evicted, rank, redundant, node, usedAt }: Loss): number[] => [
    Math.sign(evicted.length),
    -rank,
    Number(!redundant),
    node.running,
    usedAt,
  ];
  const others = costs(b);
  return costs(a).reduce((order, cost, index) => order || cost - (others[index] as number) || 0, 0);
}

/** Models that nobody serves come first. Among them, the overdue by age, and then the longest queue. */
function byUrgency(scene: Scene): Demand[] {
  const served = ({ model }: Demand): number => Math.sign(hostsOf(model, scene).length);
  const age = ({ since, maxWaitMs }: Demand): number => (scene.now - since >= maxWaitMs ? scene.now - since : 0);
  return [...scene.demands.values()].sort(
    (a, b) => a.rank - b.rank || served(a) - served(b) || age(b) - age(a) || b.count - a.count,
  );
}

/** Sets each node's next model. It is worked out afresh each time, so a plan ends with the reason for it. */
export function planSwaps(nodes: readonly Node[], demands: ReadonlyMap<string, Demand>, now: number): void {
  const scene: Scene = { nodes, demands, now };
  for (const node of nodes) node.next = undefined;
  for (const demand of byUrgency(scene)) {
    const hosts = hostsOf(demand.model, scene);
    if (demand.count <= hosts.reduce((sum, { seat }) => sum + seat.freeSlots, 0)) continue;
    const [best] = sitesOf(nodes, demand.model, now)
      .filter(({ node, seat }) => !seat.resident && !node.next)
      .map((site) => lossAt(site, scene))
      .filter((loss) => (hosts.length === 0 ? mayLoad(demand, loss, scene) : mayCopy(demand, hosts, loss, scene)))
      .sort(cheaper);
    if (best) best.node.next = best.seat;
  }
}
