import type { Route } from '../routing/types.ts';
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

export function slow(route: Route, waitMs: number): Setback {
  const message = `${route.id} did not start to answer within ${waitMs / 1000} s.`;
  return { kind: 'slow', problem: { status: 504, code: 'local_timeout', message } };
}

export function paused(route: Route, retryAfterMs: number): Setback {
  const message = `${route.id} is rate-limited for another ${Math.ceil(retryAfterMs / 1000)} s.`;
  return { kind: 'busy', problem: { status: 429, code: 'rate_limit_exceeded', message, retryAfterMs } };
}
