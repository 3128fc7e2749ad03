import { LRUCache } from 'lru-cache';
import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import type { CatalogCost, CatalogRates } from '../config/schemas/catalog.ts';
import type { PriceEntry } from '../config/schemas/providers.ts';
import { builtInModels } from './built-in.ts';
import type { ModelTerms, Price, Rates } from './types.ts';

/** Multiples of the input price that stand in for a price which is not stated. */
const CACHE_WRITE_FACTOR = 1.25;
const LONG_CACHE_WRITE_FACTOR = 2;
const OUTPUT_FACTOR = 10;
/** The same for a long prompt, as a multiple of the ordinary price. */
const LONG_PROMPT_FACTOR = 2;

const RELEASE_SUFFIX = /[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/;

interface StatedCost extends CatalogCost {
  cache_write_1h?: number;
}

/** An operator's entry is the whole price. Only a missing input or output price comes from the listed one. */
function statedCost(entry: PriceEntry | undefined, listed: CatalogCost | undefined): StatedCost | undefined {
  if (!entry) return listed;
  const inherited = entry.input === undefined || entry.output === undefined ? listed : undefined;
  const input = entry.input ?? inherited?.input ?? entry.output;
  if (input === undefined) return undefined;
  const output = entry.output ?? inherited?.output ?? input * OUTPUT_FACTOR;
  const long = (above: number): CatalogRates & { above: number } => ({
    above,
    input: entry.long_input ?? input * LONG_PROMPT_FACTOR,
    output: entry.long_output ?? output * LONG_PROMPT_FACTOR,
  });
  return {
    input,
    output,
    cache_read: entry.cache_read ?? inherited?.cache_read,
    cache_write: entry.cache_write ?? inherited?.cache_write,
    cache_write_1h: entry.cache_write_1h,
    tiers: entry.long_above ? [long(entry.long_above)] : inherited?.tiers,
  };
}

/** Price lists give a write price of 0 where writing costs nothing extra; the tokens are still billed as input. */
function writeRate(stated: number | undefined, input: number): number | undefined {
  return stated === 0 ? input : stated;
}

function tierRates(tier: CatalogRates, base: Rates): Rates {
  const scaled = (rate: number): number => (base.input > 0 ? (rate / base.input) * tier.input : tier.input);
  const cacheWrite = writeRate(tier.cache_write, tier.input) ?? scaled(base.cacheWrite);
  return {
    input: tier.input,
    output: tier.output,
    cacheRead: tier.cache_read ?? scaled(base.cacheRead),
    cacheWrite,
    cacheWriteLong: Math.max(cacheWrite, scaled(base.cacheWriteLong)),
  };
}

function completePrice(stated: StatedCost): Price {
  const { input, output } = stated;
  const cacheWrite = writeRate(stated.cache_write, input) ?? input * CACHE_WRITE_FACTOR;
  const base: Rates = {
    input,
    output,
    cacheRead: stated.cache_read ?? input,
    cacheWrite,
    cacheWriteLong: writeRate(stated.cache_write_1h, input) ?? Math.max(cacheWrite, input * LONG_CACHE_WRITE_FACTOR),
  };
  return { ...base, tiers: (stated.tiers ?? []).map((tier) => ({ ...tierRates(tier, base), above: tier.above })) };
}

type PriceLists = Pick<Config, 'providers' | 'catalog'>;

/** Callers choose the model names, so what is remembered of them needs a bound. */
const MAX_MODELS = 1000;
const remembered = new WeakMap<PriceLists, LRUCache<string, ModelTerms>>();

/**
 * A model's price and limits: from providers.yaml, else the catalog, else the built-in table. An id with a release
 * date, such as `claude-sonnet-5-20260630`, gets the entry of its plain name unless it has one of its own.
 */
export function modelTerms(config: PriceLists, provider: string, model: string): ModelTerms {
  const known = remembered.get(config) ?? new LRUCache({ max: MAX_MODELS });
  const key = `${provider}/${model}`;
  let terms = known.get(key);
  if (!terms) {
    terms = lookUp(config, provider, model);
    remembered.set(config, known.set(key, terms));
  }
  return terms;
}

function lookUp(config: PriceLists, provider: string, model: string): ModelTerms {
  const settings = own(config.providers, provider);
  if (!settings) return {};
  const undated = model.replace(RELEASE_SUFFIX, '');
  const find = <T>(models: Record<string, T> | undefined): T | undefined => own(models, model) ?? own(models, undated);

  const entry = find(settings.prices);
  const listed = find(own(config.catalog, provider));
  const builtIn = find(builtInModels(provider, settings));
  const stated = statedCost(entry, listed?.cost ?? builtIn?.cost);
  return {
    price: stated && completePrice(stated),
    context: entry?.context ?? listed?.context ?? builtIn?.context,
    maxOutput: entry?.max_output ?? listed?.max_output ?? builtIn?.max_output,
    tools: listed?.tools ?? builtIn?.tools,
    images: listed?.images ?? builtIn?.images,
  };
}
