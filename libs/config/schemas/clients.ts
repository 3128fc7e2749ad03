import { z } from 'zod';
import { nameSchema, unsetIfEmpty, usdSchema } from './fields.ts';

const budgetSchema = z.strictObject({
  daily_usd: unsetIfEmpty(usdSchema).describe('The most provider spend in a UTC day, in US dollars. 0 means no limit.'),
  monthly_usd: unsetIfEmpty(usdSchema).describe(
    'The most provider spend in a UTC month, in US dollars. 0 means no limit.',
  ),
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
  budget: budgetSchema.optional().describe('Limits on provider spend.'),
  calibrate: z.boolean().default(false).describe("Lets calibration keep samples of a hybrid client's requests."),
  weight: z
    .number()
    .positive()
    .max(1000)
    .default(1)
    .describe("The client's share of a busy model, relative to others."),
});

export const clientsFileSchema = z.strictObject({
  clients: z.array(clientSchema).default([]).describe('The programs and people that may call the gateway.'),
});

export type Client = z.output<typeof clientSchema>;
