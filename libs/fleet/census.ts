import type { FleetView, LocalModel } from '../routing/types.ts';
import type { NodeOffer } from '../scheduling/node.ts';
import { type Advert, isProviderLane, laneOf, type NodeAdvert, type Role } from './advert.ts';

/** The adverts, summed up. */
export interface Census extends FleetView {
  processes: number;
  roles: ReadonlySet<Role>;
  /** For each lane that someone takes work from: its slots in the whole fleet, and how many executors have them. */
  lanes: ReadonlyMap<string, { slots: number; executors: number }>;
  outages: readonly NodeAdvert[];
  /** The nodes that take work. */
  nodes: readonly NodeOffer[];
  /** The process that schedules the fleet's work. */
  desk?: string;
}

/** Any node may get the work, so a model can do only what it can do on all of them. */
function weakest(a: LocalModel, b: LocalModel): LocalModel {
  const context = Math.min(a.context ?? Infinity, b.context ?? Infinity);
  return {
    ...a,
    ...b,
    context: context === Infinity ? undefined : context,
    tools: a.tools === false ? false : (b.tools ?? a.tools),
    images: a.images === false ? false : (b.images ?? a.images),
    loaded: a.loaded || b.loaded,
    unlisted: a.unlisted && b.unlisted,
  };
}

function localModels(present: readonly Advert[], departed: readonly Advert[]): Map<string, LocalModel> {
  const models = new Map<string, LocalModel>();
  for (const model of present.flatMap(({ node }) => node?.models ?? [])) {
    const known = models.get(model.id);
    models.set(model.id, known ? weakest(known, model) : model);
  }
  const names = new Set(present.map(({ node }) => node?.name));
  for (const model of departed.flatMap(({ node }) => (node && !names.has(node.name) ? node.models : []))) {
    if (!models.has(model.id) && !model.starter) models.set(model.id, { ...model, loaded: false });
  }
  return models;
}

function nodeOffers(present: readonly Advert[]): NodeOffer[] {
  return present.flatMap(({ node, lanes = {} }) => {
    const models = node?.models.filter(({ id }) => lanes[laneOf({ model: id })]) ?? [];
    return node && models.length > 0 ? [{ queue: node.queue, name: node.name, models }] : [];
  });
}

/** An ingress, as live requests then need no mail; the oldest, so that a process which joins changes nothing. */
function chooseDesk(present: readonly Advert[]): string | undefined {
  const desks = present.flatMap(({ desk, roles }) =>
    desk ? [{ ...desk, live: Number(roles.includes('ingress')) }] : [],
  );
  return desks.sort((a, b) => b.live - a.live || a.since - b.since || (a.member < b.member ? -1 : 1))[0]?.member;
}

/** What a process that has just left could serve is still known, so that its work waits out a restart. */
export function takeCensus(present: readonly Advert[], departed: readonly Advert[]): Census {
  const lanes = new Map<string, { slots: number; executors: number }>();
  for (const [lane, slots] of present.flatMap((advert) => Object.entries(advert.lanes ?? {}))) {
    const sum = lanes.get(lane) ?? { slots: 0, executors: 0 };
    if (slots > 0) lanes.set(lane, { slots: sum.slots + slots, executors: sum.executors + 1 });
  }
  const everyLane = [...present, ...departed].flatMap((advert) => Object.keys(advert.lanes ?? {}));
  return {
    processes: present.length,
    roles: new Set(present.flatMap((advert) => advert.roles)),
    lanes,
    models: localModels(present, departed),
    providers: new Set(everyLane.filter(isProviderLane)),
    outages: present.flatMap(({ node }) => (node?.down ? [node] : [])),
    nodes: nodeOffers(present),
    desk: chooseDesk(present),
  };
}

/** Whether someone takes work from a provider's lane, or from a node's queue. */
export function isServed({ lanes, nodes }: Census, queue: string): boolean {
  return lanes.has(queue) || nodes.some((node) => node.queue === queue);
}

/** Whether a node other than this one serves a model, and is making progress. */
export function isServedElsewhere({ nodes }: Census, model: string, queue: string | undefined): boolean {
  return nodes.some((node) => node.queue !== queue && node.models.some(({ id, stalled }) => id === model && !stalled));
}

/** A node that is down and would otherwise serve the lane. One that has never listed its models may have any. */
export function outageOf(census: Census, lane: string): NodeAdvert | undefined {
  if (isProviderLane(lane)) return undefined;
  return census.outages.find(
    ({ models }) => models.length === 0 || models.some(({ id }) => laneOf({ model: id }) === lane),
  );
}
