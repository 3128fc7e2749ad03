import type { CatalogModels } from '../config/schemas/catalog.ts';

/** Anthropic's list prices, for a folder that has no catalog.json. */
export const ANTHROPIC_MODELS: CatalogModels = {
  'claude-fable-5-1': { cost: { input: 10, output: 50, cache_read: 0.25, cache_write: 12.5 } },
  'claude-fable-5': { cost: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 } },
  'claude-opus-5-5': { cost: { input: 4, output: 20, cache_read: 0.2, cache_write: 5 } },
  'claude-opus-5': { cost: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 } },
  'claude-sonnet-5-5': { cost: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 } },
  'claude-sonnet-5': { cost: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 } },
  'claude-haiku-5-5': {
    cost: {
      input: 0.1,
      output: 0.5,
      cache_read: 0.01,
      cache_write: 0.125,
      tiers: [{ above: 100_000, input: 0.5, output: 2.5 }],
    },
  },
};
