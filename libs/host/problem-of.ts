import type { FastifyError } from 'fastify';
import { GatewayError, INTERNAL_PROBLEM, type Problem } from '../common/gateway-error.ts';
import { causeOf, type Log } from '../telemetry/log.ts';

/** What a caller is told of an error that a route threw. An unexpected one is logged, and not described. */
export function problemOf(error: FastifyError, bodyLimitBytes: number, log: Log): Problem {
  if (error instanceof GatewayError) return error.problem;
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    const message = `The request body is larger than the limit of ${bodyLimitBytes / 2 ** 20} MiB.`;
    return { status: 413, code: 'request_too_large', message };
  }
  if (error.statusCode && error.statusCode < 500) {
    return { status: error.statusCode, code: 'invalid_request', message: error.message };
  }
  log.error({ cause: causeOf(error) }, 'a request failed unexpectedly');
  return INTERNAL_PROBLEM;
}
