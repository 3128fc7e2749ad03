import type { Setback } from './types.ts';

const DEFAULT_RETRY_MS = 1000;
/** A route that asks for a longer wait is passed over, and a caller with no other route is told how long it is. */
export const LONGEST_RETRY_MS = 10_000;
const UNSENT = { afterMs: 50, times: 200 };
const LOST_TIMES = 2;

export interface Situation {
  setback: Setback;
  /** How often this route has had this kind of setback, this time included. */
  times: number;
  local: boolean;
  /** How many executors serve the route. */
  executors: number;
  hasNext: boolean;
  msLeft: number;
  /** A batch's line, which its batcher sends again later. */
  canWait?: boolean;
}

export type Step = { kind: 'retry'; afterMs: number } | { kind: 'next' } | { kind: 'stop' };

function retryAfterMs({ setback, times, local, executors, hasNext }: Situation): number | undefined {
  const asked = setback.problem.retryAfterMs ?? DEFAULT_RETRY_MS;
  switch (setback.kind) {
    case 'unsent':
      return times <= UNSENT.times ? UNSENT.afterMs : undefined;
    case 'lost':
      return times <= LOST_TIMES ? 0 : undefined;
    case 'rate_limited':
      return times === 1 && !(local && hasNext) ? asked : undefined;
    case 'unavailable':
      if (times > 1) return undefined;
      if (local) return executors > 1 ? 0 : undefined;
      return asked;
    default:
      return undefined;
  }
}

/** Whether the route, rather than the request, is in the way, so that paying for another would only buy time. */
function worthWaitingFor({ setback: { kind }, local }: Situation): boolean {
  return kind !== 'unfit' && (local || (kind !== 'unavailable' && kind !== 'denied'));
}

/** What an owner does after a setback, as long as the client has seen no content. */
export function nextStep(situation: Situation): Step {
  if (situation.setback.kind === 'rejected' || situation.setback.kind === 'stopped') return { kind: 'stop' };
  const afterMs = retryAfterMs(situation);
  const worthIt = afterMs !== undefined && afterMs <= LONGEST_RETRY_MS && afterMs < situation.msLeft;
  if (worthIt) return { kind: 'retry', afterMs };
  return { kind: situation.canWait && worthWaitingFor(situation) ? 'stop' : 'next' };
}
