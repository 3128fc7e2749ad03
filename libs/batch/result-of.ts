import { costOf } from '../dispatch/decision.ts';
import type { Job, Outcome } from '../dispatch/types.ts';
import { errorBody } from '../protocol/errors.ts';
import type { Result } from './result.ts';
import { listCost } from './steer.ts';

export function resultOf(customId: string, job: Job, { attempts, opening, bytes, setback }: Outcome): Result {
  const last = attempts.at(-1);
  const route = opening?.route.id ?? last?.record.route;
  const nanos = costOf(attempts);
  if (setback) {
    const { problem } = setback;
    const response = { status: problem.status, body: setback.body ?? errorBody(job.request.facts.protocol, problem) };
    const error = { code: problem.code, message: problem.message };
    return { verdict: 'failed', customId, requestId: job.id, route, nanos, response, error };
  }
  const usage = last?.usage;
  return {
    verdict: 'succeeded',
    customId,
    requestId: job.id,
    route,
    nanos,
    response: { status: opening?.head.status ?? 200, body: String(bytes) },
    usage,
    listNanos: opening && usage && listCost(opening.route, usage, job.config),
    dropped: opening?.head.dropped,
  };
}
