import { GatewayError } from './gateway-error.ts';

const CODES = {
  400: 'invalid_request',
  404: 'not_found',
  409: 'conflict',
  422: 'failed_check',
  502: 'upstream_failed',
  503: 'not_ready',
} as const;

/** Refuses an administrator's request, with one of the System API's statuses. */
export function refuse(status: keyof typeof CODES, message: string): never {
  throw new GatewayError({ status, code: CODES[status], message });
}
