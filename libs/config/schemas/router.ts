import { z } from 'zod';
import { modelIdSchema, tokensSchema } from './fields.ts';

/*
 * Loading zod takes longer than `turnout route` may, so router.json is checked against the JSON Schema that is generated
 * from this file. Use only what libs/routing/tiers/conform.ts understands: no refinement, union or transform.
 */

const tierName = z.string().regex(/^[A-Za-z0-9][\w.-]{0,31}$/);
const pattern = z.string().min(1).max(10_000);
const amount = z.number().min(0);
const cost = amount.describe('The price, relative to the other tiers.');
const latency = amount.describe('The slowness, relative to the other tiers.');
const model = modelIdSchema.describe('A route, or a bare name that one provider lists.');

const tierSchema = z.strictObject({
  rank: z.number().describe('Higher is more capable.'),
  cost,
  latency: latency.default(0),
  model,
  use: z.string().default('').describe('What the tier is for, as the judge reads it.'),
});

const ruleSchema = z.strictObject({
  tier: tierName,
  pattern: pattern.describe('A POSIX extended regular expression, matched in any case.'),
  unless: z.string().max(10_000).optional().describe('The rule is skipped when this matches too.'),
  reason: z.string().default('a rule matched'),
  weight: amount.default(1).describe('What one hit counts under the weighted strategy.'),
  confidence: z.int().min(0).max(99).optional().describe('Replaces the computed confidence when this rule decides.'),
});

const cacheSchema = z.strictObject({
  read_mult: amount.default(0.1).describe('The price of a cached token, relative to a fresh one.'),
  write_mult: amount.default(1.25).describe('The price of caching a token for five minutes.'),
  write_mult_long: amount.default(2).describe('The price of caching a token for an hour.'),
  prefix_tokens: tokensSchema.default(8000),
  task_tokens: tokensSchema.default(600),
  output_tokens: tokensSchema.default(400),
  out_weight: amount.default(4).describe('The price of an output token, relative to an input token.'),
});

const classifierSchema = z.strictObject({
  enabled: z.boolean().default(false),
  kind: z.enum(['bayes', 'embedding']).default('bayes'),
  model: z.string().default('classifier.model').describe('The file that `turnout train` writes, beside this one.'),
  min_margin: amount.default(1).describe('It abstains when the log odds of its best two tiers differ by less.'),
});

const judgeSchema = z.strictObject({
  enabled: z.boolean().default(false),
  model: model.optional().describe("The judge's model. The default is that of the lowest tier."),
  timeout_seconds: z.number().min(0.1).max(600).default(10).describe('After this long, the earlier pick stands.'),
});

export const routerFileSchema = z.strictObject({
  version: z.string(),
  strategy: z.enum(['first-match', 'max-hits', 'weighted']).default('first-match'),
  bias: z.enum(['cheap', 'balanced', 'quality']).default('balanced').describe('Moves a pick of low confidence.'),
  default: tierName.describe('The tier of a task that no rule matches.'),
  tiers: z.record(tierName, tierSchema),
  rules: z.array(ruleSchema),
  length_rules: z.array(z.strictObject({ min_words: z.int().min(0), at_least: tierName })).default([]),
  cache: cacheSchema.prefault({}).describe('Prices for choosing a warm tier over a cold one.'),
  escalation: z
    .strictObject({
      threshold: z.number().min(0).max(100).default(0).describe('A pick of less confidence is escalated. 0 is off.'),
      bump: z.boolean().default(true).describe('With no layer to ask, an escalated pick goes one rank up.'),
      fallback: z.string().default('').describe('A shell command that stands in for the judge, in the CLI alone.'),
    })
    .prefault({}),
  classifier: classifierSchema.prefault({}).describe('The first layer that an escalated task meets.'),
  judge: judgeSchema.prefault({}).describe('A model that picks the tier when the classifier does not.'),
  budget: z
    .strictObject({
      warn_pct: amount.default(80).describe('From this share of the budget on, a pick of low confidence goes down.'),
      cap_pct: amount.default(95).describe('From this share on, cap_ceiling applies.'),
      cap_ceiling: tierName.optional(),
    })
    .prefault({}),
  max_latency: amount.optional().describe("A ceiling on the picked tier's latency."),
  clamps: z
    .strictObject({
      floor: tierName.optional(),
      ceiling: tierName.optional(),
      allow: z.array(tierName).default([]).describe('If not empty, it replaces every floor and the ceiling.'),
    })
    .prefault({}),
  domains: z.array(z.strictObject({ domain: z.string(), pattern })).default([]),
  domain_floors: z.record(z.string(), tierName).default({}).describe('The lowest tier for each domain.'),
  profiles: z
    .record(z.string(), z.record(tierName, z.strictObject({ cost, latency, model }).partial()))
    .default({})
    .describe('Named sets of other prices and models for the tiers.'),
  profile: z.string().optional().describe('The one of `profiles` that is in force.'),
});

/** router.json as it is written. */
export type RouterFile = z.input<typeof routerFileSchema>;
/** router.json with its defaults filled in. */
export type Spec = z.output<typeof routerFileSchema>;
