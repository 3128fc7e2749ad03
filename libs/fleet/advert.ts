import type { OfferedModel } from '../llama/offer.ts';

export const ROLES = ['ingress', 'classifier', 'router', 'executor', 'batcher', 'calibration', 'control'] as const;
export type Role = (typeof ROLES)[number];

export interface NodeAdvert {
  name: string;
  /** The queue that only this node takes work from. */
  queue: string;
  models: readonly OfferedModel[];
  /** Why its server cannot be used just now. The models are then the last that it listed. */
  down?: string;
}

/** What a process tells the fleet of itself. */
export interface Advert {
  roles: readonly Role[];
  /** The lanes that it takes work from, and its slots for each. */
  lanes?: Readonly<Record<string, number>>;
  node?: NodeAdvert;
  /** It owns requests, and can schedule the fleet's. */
  desk?: { member: string; since: number };
  /** The name of the node whose models and hardware it manages. */
  manages?: string;
  /** Lanes that its node has left for a reload or a measurement, and will take work from again. */
  returning?: readonly string[];
}

/** A provider has one lane for all its models. A local model has one of its own. */
export function laneOf(route: { provider?: string; model: string }): string {
  return route.provider ?? `local/${route.model}`;
}

export function isProviderLane(lane: string): boolean {
  return !lane.startsWith('local/');
}
