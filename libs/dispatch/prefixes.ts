import { WARM_ROUTES } from '../fleet/desk.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { type PrefixHash, prefixHashes } from '../protocol/prefix.ts';
import type { ClientRequest } from '../protocol/types.ts';
import { MIN_CACHED_TOKENS } from '../scheduling/prompt-caches.ts';

const ASK_MS = 500;

const hashed = new WeakMap<ClientRequest, PrefixHash[]>();

export function isHashed(request: ClientRequest): boolean {
  return hashed.has(request);
}

/** A request is hashed once, however many attempts it takes. */
export function prefixesOf(request: ClientRequest): PrefixHash[] {
  const prefixes = hashed.get(request) ?? prefixHashes(request);
  hashed.set(request, prefixes);
  return prefixes;
}

/** For each route that has a part of the prompt cached, about how many tokens. Without an answer, none is warm. */
export async function warmRoutes({ link, errands }: Fleet, request: ClientRequest): Promise<Record<string, number>> {
  const { desk } = link.presence.census;
  if (desk === undefined || request.facts.promptTokens < MIN_CACHED_TOKENS) return {};
  return errands.ask(desk, WARM_ROUTES, prefixesOf(request), ASK_MS).catch(() => ({}));
}
