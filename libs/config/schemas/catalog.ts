import { z } from 'zod';
import { tokensSchema, usdSchema } from './fields.ts';

const rates = {
  input: usdSchema.describe('Input tokens, in US dollars per million.'),
  output: usdSchema.describe('Output tokens.'),
  cache_read: usdSchema.optional().describe("Input tokens read from the provider's cache."),
  cache_write: usdSchema.optional().describe("Input tokens written to the provider's cache."),
};

const ratesSchema = z.object(rates);

const tierSchema = z.object({
  ...rates,
  above: tokensSchema.optional().describe("The prompt size above which the tier applies, in Sibyl's copy."),
  tier: z.object({ type: z.string(), size: tokensSchema.optional() }).optional().describe('The same, at models.dev.'),
});

const costSchema = z
  .object({
    ...rates,
    tiers: z.array(tierSchema).optional().describe('Prices of long prompts.'),
    context_over_200k: ratesSchema.optional().describe('The older form of `tiers`.'),
  })
  .transform(({ tiers = [], context_over_200k: legacy, ...base }): CatalogCost => {
    const long = tiers.flatMap(({ above, tier, ...prices }) => {
      const size = above ?? (tier?.type === 'context' ? tier.size : undefined);
      return size ? [{ ...prices, above: size }] : [];
    });
    // models.dev sets the older field for higher thresholds too, so it counts only when it stands alone.
    if (long.length === 0 && legacy) long.push({ ...legacy, above: 200_000 });
    return long.length > 0 ? { ...base, tiers: long.sort((a, b) => a.above - b.above) } : base;
  });

/** One model, as Sibyl stores it or as the models.dev index gives it. */
export const catalogModelSchema = z
  .object({
    cost: costSchema.optional().describe('Absent when the price is unknown.'),
    context: tokensSchema.optional().describe("The context size, in Sibyl's copy."),
    output: tokensSchema.optional().describe("The longest answer, in Sibyl's copy."),
    input: z.array(z.string()).optional().describe("The kinds of input, in Sibyl's copy."),
    limit: z
      .object({ context: tokensSchema.optional(), output: tokensSchema.optional() })
      .optional()
      .describe('The context size and the longest answer, at models.dev.'),
    modalities: z
      .object({ input: z.array(z.string()).optional() })
      .optional()
      .describe('The kinds of input, at models.dev.'),
    tool_call: z.boolean().optional().describe('The model can call tools.'),
  })
  .transform(
    (model): CatalogModel => ({
      cost: model.cost,
      context: model.context || model.limit?.context || undefined,
      max_output: model.output || model.limit?.output || undefined,
      tools: model.tool_call,
      images: (model.input ?? model.modalities?.input)?.includes('image'),
    }),
  );

export type CatalogRates = z.output<typeof ratesSchema>;

export interface CatalogCost extends CatalogRates {
  /** By rising threshold. */
  tiers?: (CatalogRates & { above: number })[];
}

/** What is absent is unknown. */
interface CatalogModel {
  cost?: CatalogCost;
  context?: number;
  max_output?: number;
  tools?: boolean;
  images?: boolean;
}

export type CatalogModels = Record<string, CatalogModel>;
