import type { Entry } from './claim.ts';
import type { Site } from './node.ts';
import { WARM_SHARE } from './node-cache.ts';

/**
 * The order in which one flow's claims take a free slot. Warm ones go before cold ones because every cold prompt that
 * starts pushes a warm one out of the cache. A stray is warm on another node, and has waited for it long enough.
 */
const ORDER = { overdue: 0, warm: 1, cold: 2, stray: 3 };
/** Two nodes are as warm as each other if they differ by less than this part of a prompt. */
const SAME_SHARE = 0.1;

export interface Placement {
  entry: Entry;
  site: Site;
  order: number;
}

interface Warmth {
  site: Site;
  /** What it has seen of the prompt, and what it should still have. */
  seenTokens: number;
  heldTokens: number;
}

function warmthAt(site: Site, { claim }: Entry): Warmth {
  if (!claim.prefixes) return { site, seenTokens: 0, heldTokens: 0 };
  const match = site.seat.cache.match(claim.prefixes);
  return { site, seenTokens: match.tokens, heldTokens: site.seat.cache.holds(match) ? match.tokens : 0 };
}

/** A node that has the model in memory, then the one with the least to do, then the one that was given work longest ago. */
function lessBusy({ site: a }: Warmth, { site: b }: Warmth): number {
  const loads = ({ node, seat }: Site): number => Number(!seat.resident || node.loading === seat);
  return loads(a) - loads(b) || a.node.running - b.node.running || a.node.grantedAt - b.node.grantedAt || 0;
}

/** Tells the nodes that know a new claim's prompt that it has come, and says whether any does. */
export function announce({ claim }: Entry, hosts: readonly Site[], now: number): boolean {
  const matches = hosts.map(({ seat }) => ({ seat, match: seat.cache.match(claim.prefixes ?? []) }));
  const known = matches.filter(({ match }) => match.tokens >= claim.promptTokens * WARM_SHARE);
  for (const { seat, match } of known) seat.followUps.arrived(match.use, now);
  return known.length > 0;
}

/** Where a claim would go now, if anywhere. `free` are the hosts that have a slot. */
function place(entry: Entry, hosts: readonly Site[], free: readonly Site[], now: number): Placement | undefined {
  const { claim, since } = entry;
  const untried = hosts.filter(({ node }) => !claim.avoid?.includes(node.id));
  const all = (untried.length > 0 ? untried : hosts).map((site) => warmthAt(site, entry));
  const warmest = Math.max(...all.map(({ heldTokens }) => heldTokens));
  const overdue = now - since >= claim.maxWaitMs;
  const atHome = ({ heldTokens }: Warmth): boolean =>
    heldTokens >= claim.promptTokens * WARM_SHARE && warmest - heldTokens <= claim.promptTokens * SAME_SHARE;
  // A prompt that is too short to be tracked evicts next to nothing.
  const mayEnter = (warmth: Warmth): boolean =>
    overdue || !claim.prefixes || atHome(warmth) || warmth.site.seat.welcomes(claim, now);
  const open = all.filter((warmth) => free.includes(warmth.site) && mayEnter(warmth));
  const roomy = open.filter(({ site }) => site.seat.fits(claim));
  const options = roomy.length > 0 ? roomy : open;
  const nearly = Math.max(...options.map(({ seenTokens }) => seenTokens)) - claim.promptTokens * SAME_SHARE;
  const [best] = options.filter(({ seenTokens }) => seenTokens >= nearly).sort(lessBusy);
  if (!best) return undefined;

  const { site, heldTokens } = best;
  if (overdue) return { entry, site, order: ORDER.overdue };
  if (!claim.prefixes || atHome(best)) return { entry, site, order: ORDER.warm };
  if (warmest < claim.promptTokens * WARM_SHARE) return { entry, site, order: ORDER.cold };
  return now - since >= site.seat.prefillMs(warmest - heldTokens) ? { entry, site, order: ORDER.stray } : undefined;
}

/** The claim that should take the next slot. The caller checks that it fits the node's pool. */
export function bestPlacement(
  candidates: Iterable<Entry>,
  hosts: readonly Site[],
  free: readonly Site[],
  now: number,
): Placement | undefined {
  let best: Placement | undefined;
  for (const entry of candidates) {
    if (best && best.order <= ORDER.warm && best.entry.since <= entry.since) continue;
    const placement = place(entry, hosts, free, now);
    if (placement && (!best || (placement.order - best.order || entry.since - best.entry.since) < 0)) best = placement;
  }
  return best;
}
