import { cost } from '../pricing/cost.ts';
import { toUsd } from '../pricing/money.ts';
import type { ModelTerms } from '../pricing/types.ts';
import { worstCase } from '../pricing/worst-case.ts';
import type { RequestFacts } from '../protocol/types.ts';

/** The estimate is three bytes a token. Plain English comes to nearly five. */
const FEWEST_TOKENS = 0.6;
const NO_TOKENS = { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0, estimated: true };

/** What some lines would cost on one route. */
export interface Forecast {
  /** Empty for lines that would not be sent. */
  route: string;
  /** How they would go, or why they would not. */
  note: string;
  lines: number;
  least_usd: number;
  most_usd: number;
}

/** From no output and every cache hit at the batch price, to the whole allowance and no hit at the full price. */
export function costRange(
  terms: ModelTerms,
  facts: RequestFacts,
  { sharedTokens, priceFactor }: { sharedTokens: number; priceFactor: number },
): Pick<Forecast, 'least_usd' | 'most_usd'> {
  if (!terms.price) return { least_usd: 0, most_usd: 0 };
  const shared = Math.min(sharedTokens, facts.promptTokens);
  const rest = facts.promptTokens - shared;
  const least = cost(terms.price, { ...NO_TOKENS, input: rest * FEWEST_TOKENS, cacheRead: shared * FEWEST_TOKENS });
  const { outputTokens, inputNanos, nanosPerOutputToken } = worstCase(terms, facts);
  const input =
    facts.hasImages || facts.pointsElsewhere
      ? inputNanos
      : cost(terms.price, { ...NO_TOKENS, input: rest, cacheWrite: shared });
  return { least_usd: toUsd(least * priceFactor), most_usd: toUsd(input + outputTokens * nanosPerOutputToken) };
}

export function addForecast(sums: Map<string, Forecast>, { route, note, lines, least_usd, most_usd }: Forecast): void {
  const key = `${route} ${note}`;
  const sum = sums.get(key) ?? { route, note, lines: 0, least_usd: 0, most_usd: 0 };
  sums.set(key, sum);
  sum.lines += lines;
  sum.least_usd += least_usd;
  sum.most_usd += most_usd;
}
