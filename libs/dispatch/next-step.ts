import type { Setback } from './types.ts';

const DEFAULT_RETRY_MS = 1000;
/** A route that asks for a longer wait is passed over, and a caller with no other route is told how long it is. */
export const LONGEST_RETRY_MS = 10_000;
const UNSENT = { afterMs: 50, times: 200 };
const LOST_TIMES = 2;
const CROWDED_TIMES = 2;
const DROPPED_TIMES = 3;
/** How many other nodes are tried after a failure on one. */
const OTHER_NODES = 3;
/** A provider that states its limits is paced, so a refusal is a slip that the next try avoids. */
const PACED_TIMES = 5;

export interface Situation {
  setback: Setback;
  /** How often this route has had this kind of setback, this time included. */
  times: number;
  local: boolean;
  /** Another node than the one that just had it serves the model. */
  elsewhere: boolean;
  /** The response stated the provider's limits. */
  paced: boolean;
  hasNext: boolean;
  msLeft: number;
  /** A batch's line, which its batcher sends again later. */
  canWait?: boolean;
}

export type Step = { kind: 'retry'; afterMs: number } | { kind: 'next' } | { kind: 'stop' };

/** How many more tries a route gets for this kind of setback. */
function retries({ setback, local, elsewhere, paced, hasNext }: Situation): number {
  if (setback.problem.code === 'node_full' || setback.problem.code === 'node_busy') return Infinity;
  if (setback.problem.code === 'node_dropped') return DROPPED_TIMES;
  // It died with its neighbours, and gets the pool to itself now.
  if (setback.problem.code === 'upstream_context_full' && local) return CROWDED_TIMES;
  switch (setback.kind) {
    case 'unsent':
      return UNSENT.times;
    case 'lost':
      return LOST_TIMES;
    case 'rate_limited':
      if (local && hasNext) return 0;
      return paced ? PACED_TIMES : 1;
    case 'unavailable':
      if (!local) return 1;
      return elsewhere ? OTHER_NODES : 0;
    default:
      return 0;
  }
}

function retryAfterMs({ setback: { kind, problem }, times, local }: Situation): number {
  const asked = problem.retryAfterMs ?? DEFAULT_RETRY_MS;
  if (problem.code === 'node_full') return Math.min(asked * times, DEFAULT_RETRY_MS);
  if (kind === 'unsent') return UNSENT.afterMs;
  return kind === 'rate_limited' || (kind === 'unavailable' && !local) ? asked : 0;
}

/** Whether the route, rather than the request, is in the way, so that paying for another would only buy time. */
function worthWaitingFor({ setback: { kind }, local }: Situation): boolean {
  return kind !== 'unfit' && (local || (kind !== 'unavailable' && kind !== 'denied'));
}

/** What an owner does after a setback, as long as the client has seen no content. */
export function nextStep(situation: Situation): Step {
  if (situation.setback.kind === 'rejected' || situation.setback.kind === 'stopped') return { kind: 'stop' };
  const afterMs = retryAfterMs(situation);
  const worthIt = situation.times <= retries(situation) && afterMs <= LONGEST_RETRY_MS && afterMs < situation.msLeft;
  if (worthIt) return { kind: 'retry', afterMs };
  return { kind: situation.canWait && worthWaitingFor(situation) ? 'stop' : 'next' };
}
