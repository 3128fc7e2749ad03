import type { Route } from '../routing/types.ts';
import type { Claim, Refusal } from '../scheduling/claim.ts';
import { MAX_WAITING } from '../scheduling/scheduler.ts';
import type { Setback } from './types.ts';

export const LOST: Setback = {
  kind: 'lost',
  problem: { status: 502, code: 'executor_lost', message: 'The executor that had this request stopped responding.' },
};

export const UNSENT: Setback = {
  kind: 'unsent',
  problem: {
    status: 503,
    code: 'fleet_unavailable',
    message: 'The request could not be handed to an executor, because Redis is full or cannot be reached.',
  },
};

export const RECALLED: Setback = {
  kind: 'recalled',
  problem: { status: 503, code: 'recalled', message: 'A live request needed the slot.' },
};

/** Only a limit on lane time lets a busy local lane pass its work to a route that costs money. */
export function refused({ client, lane, model }: Claim, { cause, retryAfterMs }: Refusal, limited: boolean): Setback {
  const message = {
    lane_full: `This client already has ${MAX_WAITING} requests waiting for ${lane}.`,
    lane_slow: `So much is waiting for ${lane} that this request could not start in time.`,
    client_limit: `The limits of client "${client}" would not let this request start in time.`,
  }[cause];
  const mayMove = cause !== 'client_limit' && (limited || model === undefined);
  return { kind: mayMove ? 'busy' : 'stopped', problem: { status: 429, code: cause, message, retryAfterMs } };
}

export function outwaited({ lane }: Claim, limitMs: number): Setback {
  const message = `${lane} had no room for this request within the profile's ${limitMs / 1000} s.`;
  return { kind: 'busy', problem: { status: 429, code: 'lane_slow', message, retryAfterMs: Math.ceil(limitMs) } };
}

export function slow(route: Route, waitMs: number): Setback {
  const message = `${route.id} did not start to answer within ${waitMs / 1000} s.`;
  return { kind: 'slow', problem: { status: 504, code: 'local_timeout', message } };
}

export function paused(route: Route, retryAfterMs: number): Setback {
  const message = `${route.id} is rate-limited for another ${Math.ceil(retryAfterMs / 1000)} s.`;
  return { kind: 'busy', problem: { status: 429, code: 'rate_limit_exceeded', message, retryAfterMs } };
}
