import { own } from '../../config/own.ts';
import { type Router, type Tier, termsOf } from './router.ts';
import type { RouteOptions } from './types.ts';

/** How many tokens of the prefix a tier has cached. Undefined if it is cold. */
export function warmTokens({ spec }: Router, tier: Tier, { warm, prefixTokens }: RouteOptions): number | undefined {
  const prefix = prefixTokens ?? spec.cache.prefix_tokens;
  if (Array.isArray(warm)) return warm.includes(tier.name) ? prefix : undefined;
  const tokens = own(warm as Record<string, number> | undefined, tier.name);
  return tokens ? Math.min(tokens, prefix) : undefined;
}

/** What a request is expected to cost on a tier, in fresh input tokens of a tier that costs 1. */
export function expectedCost(router: Router, tier: Tier, options: RouteOptions): number {
  const { cache } = router.spec;
  const read = warmTokens(router, tier, options) ?? 0;
  const written = (options.prefixTokens ?? cache.prefix_tokens) - read;
  const tokens =
    read * cache.read_mult +
    written * (options.ttl === '1h' ? cache.write_mult_long : cache.write_mult) +
    (options.taskTokens ?? cache.task_tokens) +
    (options.outputTokens ?? cache.output_tokens) * cache.out_weight;
  return termsOf(router, tier, options.profile).cost * tokens;
}
