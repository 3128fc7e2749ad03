import { own } from '../../config/own.ts';
import type { Spec } from '../../config/schemas/router.ts';
import { didYouMean } from '../../config/suggest.ts';
import { compilePattern, type Pattern } from './pattern.ts';
import type { Layer } from './types.ts';

type TierTerms = Spec['tiers'][string];

export interface Tier extends TierTerms {
  name: string;
  /** Its place among the tiers by rank, from 0, so that ranks may have gaps. */
  level: number;
}

export interface Rule {
  tier: Tier;
  pattern: Pattern;
  unless?: Pattern;
  reason: string;
  weight: number;
  confidence?: number;
}

/** A valid spec, made ready to decide. */
export interface Router {
  spec: Spec;
  /** From the lowest rank to the highest. */
  tiers: readonly Tier[];
  rules: readonly Rule[];
  domains: readonly { domain: string; pattern: Pattern }[];
  /** Those that the spec turns on. */
  layers: readonly Layer[];
}

export function findTier({ tiers }: Pick<Router, 'tiers'>, name: string | null | undefined): Tier | undefined {
  for (const tier of tiers) if (tier.name === name) return tier;
  return undefined;
}

export function tierNamed(router: Pick<Router, 'tiers'>, name: string): Tier {
  const tier = findTier(router, name);
  if (tier) return tier;
  const names = router.tiers.map((known) => known.name);
  throw new Error(`No tier is named "${name}"; ${didYouMean(name, names, `the tiers are ${names.join(', ')}.`)}`);
}

/** A tier's cost, latency and model under a pricing profile. */
export function termsOf({ spec }: Router, tier: Tier, profile = spec.profile): Tier {
  const changes = profile === undefined ? undefined : own(own(spec.profiles, profile), tier.name);
  return changes ? { ...tier, ...changes } : tier;
}

export function tiersOf(spec: Spec): Tier[] {
  return Object.entries(spec.tiers)
    .sort(([, a], [, b]) => a.rank - b.rank)
    .map(([name, terms], level) => ({ ...terms, name, level }));
}

export function compileRouter(spec: Spec): Router {
  const tiers = tiersOf(spec);
  return {
    spec,
    tiers,
    rules: spec.rules.map(({ tier, pattern, unless, reason, weight, confidence }) => ({
      tier: tierNamed({ tiers }, tier),
      pattern: compilePattern(pattern),
      unless: unless ? compilePattern(unless) : undefined,
      reason,
      weight,
      confidence,
    })),
    domains: spec.domains.map(({ domain, pattern }) => ({ domain, pattern: compilePattern(pattern) })),
    layers: (['classifier', 'judge'] as const).filter((layer) => spec[layer].enabled),
  };
}
