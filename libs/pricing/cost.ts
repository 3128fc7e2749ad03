import type { Nanos, Price, Rates, Usage } from './types.ts';

const PICOS_PER_NANO = 1000;

/** A rate as a whole number, so that sums are exact where 0.1 + 0.2 would round up to one nano too many. */
function picosPerToken(usdPerMillion: number): number {
  return Math.round(usdPerMillion * 1e6);
}

/** What `tokens` cost at one rate, rounded up. */
export function tokenCost(tokens: number, usdPerMillion: number): Nanos {
  return Math.ceil((tokens * picosPerToken(usdPerMillion)) / PICOS_PER_NANO);
}

/** The prompt's tokens, cached or not. */
export function promptTotal(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite + usage.cacheWriteLong;
}

/** What one call costs, rounded up. */
export function cost(price: Price, usage: Usage): Nanos {
  const promptTokens = promptTotal(usage);
  const rates: Rates = price.tiers.findLast((tier) => promptTokens > tier.above) ?? price;
  const picos =
    usage.input * picosPerToken(rates.input) +
    usage.cacheRead * picosPerToken(rates.cacheRead) +
    usage.cacheWrite * picosPerToken(rates.cacheWrite) +
    usage.cacheWriteLong * picosPerToken(rates.cacheWriteLong) +
    usage.output * picosPerToken(rates.output);
  return Math.ceil(picos / PICOS_PER_NANO);
}
