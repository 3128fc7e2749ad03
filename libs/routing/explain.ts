import type { Labels } from '../classify/labels.ts';
import type { Problem } from '../common/gateway-error.ts';
import type { Config } from '../config/config.ts';
import type { PriceEntry } from '../config/schemas/providers.ts';
import type { Price } from '../pricing/types.ts';
import { type Features, featuresOf } from './conditions.ts';
import type { RuleVerdict } from './follow-profile.ts';
import { decide } from './plan.ts';
import type { TierDecision } from './tiers/types.ts';
import type { Envelope, Finding, FleetView, Removal } from './types.ts';

/** The body of `POST /system/router/explain`: Sibyl's fields, then ours from `max_output_tokens` on. */
export interface Explanation {
  requested: string;
  profile?: string;
  rule?: string;
  route?: string;
  fallback: string[];
  features: Features;
  rules: RuleVerdict[];
  classification?: Labels;
  price?: PriceEntry;
  preset?: string;
  max_output_tokens?: number;
  when_spent?: string;
  tier?: TierDecision;
  findings: readonly Finding[];
  removed: readonly Removal[];
  refusal?: Problem;
}

/** A price as providers.yaml spells it. */
function priceEntry({ input, output, cacheRead, cacheWrite, cacheWriteLong, tiers: [long] }: Price): PriceEntry {
  return {
    input,
    output,
    cache_read: cacheRead,
    cache_write: cacheWrite,
    cache_write_1h: cacheWriteLong,
    ...(long && { long_above: long.above, long_input: long.input, long_output: long.output }),
  };
}

/** What `makePlan` decides for a request, and why. Spend counts only in the pick of a tier. */
export function explain(envelope: Envelope, config: Config, fleet: FleetView): Explanation {
  const rules: RuleVerdict[] = [];
  const { plan, candidates, features } = decide(envelope, config, fleet, rules);
  const [first, ...fallback] = plan.routes;
  const chosen = candidates?.find(({ route }) => route.id === first?.id);
  return {
    requested: envelope.facts.model,
    profile: plan.profile,
    rule: plan.rule,
    route: first?.id,
    fallback: fallback.map((route) => route.id),
    features: features ?? featuresOf(envelope, undefined),
    rules,
    classification: plan.labels,
    price: chosen?.terms.price && priceEntry(chosen.terms.price),
    preset: chosen?.preset,
    max_output_tokens: first?.maxOutputTokens,
    when_spent: plan.whenSpent?.id,
    tier: envelope.tier,
    findings: envelope.findings,
    removed: plan.removed,
    refusal: plan.refusal,
  };
}
