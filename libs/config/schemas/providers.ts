import { z } from 'zod';
import { modelIdSchema, nameSchema, tokensSchema, unsetIfEmpty, usdSchema } from './fields.ts';
import { rateLimitsSchema } from './scheduling.ts';

const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function baseUrlFault(text: string): string | undefined {
  if (!URL.canParse(text)) return 'give a whole URL, such as https://api.openai.com/v1';
  const url = new URL(text);
  if (url.username || url.password) return 'take the credentials out of the URL; the key goes in keys/<provider>';
  if (/[?#]/.test(text)) return 'take the query or fragment out of the URL';
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && LOOPBACK_HOST.test(url.hostname))) {
    return 'start the URL with https://; http:// is allowed only on loopback';
  }
  if (/\/(completions|responses|messages|embeddings)\/*$/.test(url.pathname)) {
    return 'end the URL before the endpoint, such as https://api.openai.com/v1';
  }
  return undefined;
}

const baseUrlSchema = z.string().superRefine((text, context) => {
  const fault = text && baseUrlFault(text);
  if (fault) context.addIssue(fault);
});

const priceSchema = z.strictObject({
  input: usdSchema.optional().describe('Input tokens.'),
  output: usdSchema.optional().describe('Output tokens.'),
  cache_read: usdSchema.optional().describe("Input tokens read from the provider's cache."),
  cache_write: usdSchema.optional().describe("Input tokens written to the provider's cache."),
  cache_write_1h: usdSchema.optional().describe('Input tokens written to the cache for an hour or longer.'),
  long_above: unsetIfEmpty(tokensSchema).describe('A prompt of more tokens than this is billed at the long prices.'),
  long_input: unsetIfEmpty(usdSchema).describe('Input tokens of a long prompt. The cache prices scale with it.'),
  long_output: unsetIfEmpty(usdSchema).describe('Output tokens of a long prompt.'),
  context: unsetIfEmpty(tokensSchema).describe("The model's context size, in tokens."),
  max_output: unsetIfEmpty(tokensSchema).describe("The model's longest answer, in tokens."),
});

export const providerSchema = z
  .strictObject({
    type: z
      .enum(['openai', 'anthropic'])
      .describe('`openai` for any OpenAI-compatible API, `anthropic` for the Messages API.'),
    base_url: unsetIfEmpty(baseUrlSchema).describe(
      'The URL before the endpoint path. For `anthropic` it is the host, by default https://api.anthropic.com.',
    ),
    models: z.array(modelIdSchema).default([]).describe('The models that `GET /v1/models` lists. Others work too.'),
    prices: z
      .record(modelIdSchema, priceSchema)
      .default({})
      .describe('Prices in US dollars per million tokens, and limits, by model. They override the catalog.'),
    catalog: unsetIfEmpty(z.string()).describe("The provider's id in catalog.json. By default, its name."),
    speaks: z
      .array(z.enum(['chat', 'responses', 'messages', 'completions', 'embeddings']))
      .optional()
      .describe('Protocols that the provider takes untranslated, beyond those of its type.'),
    concurrency: z.int().min(1).max(100_000).default(256).describe('The most calls at once from one executor.'),
    limits: rateLimitsSchema.optional().describe("Each model's limits, in place of those that its responses state."),
    timeout_seconds: z.number().positive().max(86_400).default(600).describe('The longest silence during a call.'),
    provider_batch: z.boolean().optional().describe("`false` keeps batches' lines out of this provider's batch API."),
    batch_price_factor: z
      .number()
      .positive()
      .max(1)
      .optional()
      .describe('What its batch API costs, as a part of the price. Default 0.5.'),
    batch_min_seconds: z
      .number()
      .min(0)
      .optional()
      .describe('The least time to a deadline for using its batch API. Default 3600.'),
    key_env: z
      .string()
      .regex(/^[A-Z_][A-Z0-9_]*$/, 'give the name of an environment variable, such as OPENAI_API_KEY, not the key')
      .optional()
      .describe('An environment variable that holds the key.'),
  })
  .refine((provider) => provider.type === 'anthropic' || provider.base_url !== undefined, {
    path: ['base_url'],
    error: 'type openai needs one, such as https://api.openai.com/v1',
  })
  .transform((provider) => {
    const url = new URL(provider.base_url ?? 'https://api.anthropic.com').href.replace(/\/+$/, '');
    return { ...provider, base_url: provider.type === 'anthropic' ? url.replace(/\/v1$/, '') : url };
  });

const providerNameSchema = nameSchema.refine(
  (name) => name !== 'local' && name !== 'auto',
  'choose another name; local and auto are reserved for routes',
);

export const providersFileSchema = z.strictObject({
  providers: z.record(providerNameSchema, providerSchema).default({}).describe('Paid model services, by name.'),
});

/** `base_url` never ends in a slash, and for the type `anthropic` never in `/v1`. */
export type Provider = z.output<typeof providerSchema>;
export type PriceEntry = z.output<typeof priceSchema>;
