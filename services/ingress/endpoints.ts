import type { Protocol } from '../../libs/protocol/types.ts';

export const COUNT_TOKENS = '/v1/messages/count_tokens';

/** Any other plain path below /v1 goes to a local server. Nothing in it can climb out of /v1. */
export function isLocalEndpoint(url: string): boolean {
  return /^\/v1(?!\/v1\/)(\/[\w-]+){1,4}(\?|$)/.test(url);
}

/** The protocol in which the caller of a URL expects its errors. */
export function errorProtocol(url: string): Protocol {
  return url.startsWith('/v1/messages') ? 'messages' : 'chat';
}
