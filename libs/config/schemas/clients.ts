import { z } from 'zod';
import { modelIdSchema, nameSchema, unsetIfEmpty, usdSchema } from './fields.ts';
import { clientLimitsSchema } from './scheduling.ts';

const budgetSchema = z.strictObject({
  daily_usd: unsetIfEmpty(usdSchema).describe('The most provider spend in a UTC day, in US dollars. 0 means no limit.'),
  monthly_usd: unsetIfEmpty(usdSchema).describe(
    'The most provider spend in a UTC month, in US dollars. 0 means no limit.',
  ),
});

const clientBudgetSchema = budgetSchema.extend({
  conversation_usd: unsetIfEmpty(usdSchema).describe(
    'The most provider spend of any one conversation in a UTC day, in US dollars. 0 means no limit.',
  ),
});

const cacheSchema = z.strictObject({
  ttl_seconds: z.int().min(1).max(2_592_000).default(3600).describe('How long an answer is kept.'),
  max_mb: z
    .number()
    .positive()
    .max(65_536)
    .default(64)
    .describe("The most of Redis that the client's answers take, in MiB."),
});

export const clientSchema = z.strictObject({
  name: nameSchema.describe('Names the client in rules, logs and spend.'),
  key_sha256: z
    .string()
    .regex(
      /^[0-9a-fA-F]{64}$/,
      'give the SHA-256 of the key as 64 hex digits, not the key: printf %s "$KEY" | sha256sum',
    )
    .toLowerCase()
    .optional()
    .describe("The SHA-256 of the client's key. The built-in clients `default` and `open-webui` have none."),
  policy: z
    .enum(['local-only', 'hybrid'])
    .describe('`local-only` requests never reach a provider. `hybrid` requests follow the rules.'),
  allow_hint: z.boolean().default(false).describe('Lets the client send `X-Sibyl-Route: cloud`.'),
  allow_sensitive: z.boolean().default(false).describe('Lets requests that hold a secret reach a provider.'),
  budget: clientBudgetSchema.optional().describe('Limits on provider spend.'),
  models: z
    .array(modelIdSchema)
    .optional()
    .describe('The only model names that the client may ask for. A name may end in `*`.'),
  cache: cacheSchema.optional().describe('Turns on the answer cache for this client.'),
  calibrate: z.boolean().default(false).describe("Lets calibration keep samples of a hybrid client's requests."),
  limits: clientLimitsSchema.optional().describe('Limits on rate and concurrency. A request over one waits.'),
  provider_batch: z.boolean().optional().describe("`false` keeps its batches' lines out of providers' batch APIs."),
  weight: z
    .number()
    .min(0.001)
    .max(1000)
    .default(1)
    .describe("The client's share of a busy model, relative to others."),
});

export const clientsFileSchema = z.strictObject({
  budget: budgetSchema.optional().describe('Limits on the provider spend of the whole fleet.'),
  clients: z.array(clientSchema).default([]).describe('The programs and people that may call the gateway.'),
});

export type Client = z.output<typeof clientSchema>;
export type Budget = z.output<typeof budgetSchema>;
export type CacheSettings = z.output<typeof cacheSchema>;
