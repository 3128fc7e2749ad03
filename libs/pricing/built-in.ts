import type { CatalogCost, CatalogModels } from '../config/schemas/catalog.ts';
import type { Provider } from '../config/schemas/providers.ts';

type Model = CatalogModels[string];

/** Prices are in US dollars per million tokens. */
function claude(input: number, output: number, cacheRead: number, more?: Model, tiers?: CatalogCost['tiers']): Model {
  const cost = { input, output, cache_read: cacheRead, cache_write: input * 1.25, tiers };
  return { cost, context: 1_000_000, max_output: 128_000, tools: true, images: true, ...more };
}

function gpt(input: number, output: number, cacheRead: number, limits: Model, tiers?: CatalogCost['tiers']): Model {
  // These models charge nothing extra for a cache write.
  return {
    cost: { input, output, cache_read: cacheRead, cache_write: 0, tiers },
    tools: true,
    images: true,
    ...limits,
  };
}

const embedding = (input: number): Model => ({ cost: { input, output: 0, cache_write: 0 } });

const CLAUDE_4_5 = { context: 200_000, max_output: 64_000 };
const GPT_4O = { context: 128_000, max_output: 16_384 };
const GPT_4_1 = { context: 1_047_576, max_output: 32_768 };
const GPT_5 = { context: 400_000, max_output: 128_000 };
const GPT_5_LONG = { context: 1_050_000, max_output: 128_000 };
const O_SERIES = { context: 200_000, max_output: 100_000 };

/** List prices and limits, for use before the first download from models.dev. By the provider's id there. */
export const BUILT_IN_MODELS: Record<string, CatalogModels> = {
  anthropic: {
    'claude-fable-5-1': claude(10, 50, 0.25),
    'claude-fable-5': claude(10, 50, 1),
    'claude-opus-5-5': claude(4, 20, 0.2),
    'claude-opus-5': claude(5, 25, 0.5),
    'claude-opus-4-8': claude(5, 25, 0.5),
    'claude-opus-4-7': claude(5, 25, 0.5),
    'claude-opus-4-6': claude(5, 25, 0.5),
    'claude-opus-4-5': claude(5, 25, 0.5, CLAUDE_4_5),
    'claude-sonnet-5-5': claude(2, 10, 0.2),
    'claude-sonnet-5': claude(2, 10, 0.2),
    'claude-sonnet-4-6': claude(3, 15, 0.3),
    'claude-sonnet-4-5': claude(3, 15, 0.3, CLAUDE_4_5),
    'claude-haiku-5-5': claude(0.1, 0.5, 0.01, {}, [{ above: 100_000, input: 0.5, output: 2.5 }]),
    'claude-haiku-4-5': claude(1, 5, 0.1, CLAUDE_4_5),
  },
  openai: {
    'gpt-5.5': gpt(5, 30, 0.5, GPT_5_LONG, [{ above: 272_000, input: 10, output: 45 }]),
    'gpt-5.4': gpt(2.5, 15, 0.25, GPT_5_LONG, [{ above: 272_000, input: 5, output: 22.5 }]),
    'gpt-5.4-mini': gpt(0.75, 4.5, 0.075, GPT_5),
    'gpt-5.4-nano': gpt(0.2, 1.25, 0.02, GPT_5),
    'gpt-5.3-codex': gpt(1.75, 14, 0.175, GPT_5),
    'gpt-5.2': gpt(1.75, 14, 0.175, GPT_5),
    'gpt-5.1': gpt(1.25, 10, 0.125, GPT_5),
    'gpt-5': gpt(1.25, 10, 0.125, GPT_5),
    'gpt-5-mini': gpt(0.25, 2, 0.025, GPT_5),
    'gpt-5-nano': gpt(0.05, 0.4, 0.005, GPT_5),
    'gpt-4.1': gpt(2, 8, 0.5, GPT_4_1),
    'gpt-4.1-mini': gpt(0.4, 1.6, 0.1, GPT_4_1),
    'gpt-4.1-nano': gpt(0.1, 0.4, 0.025, GPT_4_1),
    'gpt-4o': gpt(2.5, 10, 1.25, GPT_4O),
    // Dearer than the plain name, whose entry it would otherwise get.
    'gpt-4o-2024-05-13': gpt(5, 15, 5, { context: 128_000, max_output: 4096 }),
    'gpt-4o-mini': gpt(0.15, 0.6, 0.075, GPT_4O),
    o3: gpt(2, 8, 0.5, O_SERIES),
    'o4-mini': gpt(1.1, 4.4, 0.275, O_SERIES),
    'text-embedding-3-large': embedding(0.13),
    'text-embedding-3-small': embedding(0.02),
    'text-embedding-ada-002': embedding(0.1),
  },
};

/** Any server may speak OpenAI's protocol, at prices of its own, so that type alone says nothing. */
export function builtInModels(name: string, { type, base_url, catalog = name }: Provider): CatalogModels | undefined {
  if (type === 'anthropic') return BUILT_IN_MODELS.anthropic;
  return catalog === 'openai' || base_url.startsWith('https://api.openai.com/') ? BUILT_IN_MODELS.openai : undefined;
}
