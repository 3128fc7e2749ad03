import type { Protocol } from './types.ts';

/** The endpoints that ask a model, and the protocol of each. */
export const ENDPOINTS: ReadonlyMap<string, Protocol> = new Map([
  ['/v1/chat/completions', 'chat'],
  ['/v1/responses', 'responses'],
  ['/v1/messages', 'messages'],
  ['/v1/completions', 'completions'],
  ['/v1/embeddings', 'embeddings'],
]);
