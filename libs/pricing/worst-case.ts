import type { RequestFacts } from '../protocol/types.ts';
import { tokenCost } from './cost.ts';
import type { ModelTerms, Nanos, Rates } from './types.ts';

/** Stand-ins for a model whose limits nobody states. */
const ASSUMED_CONTEXT_TOKENS = 2_000_000;
const ASSUMED_OUTPUT_TOKENS = 128_000;

const USEFUL_TEXT_TOKENS = 256;
/** A tool call or a JSON document that is cut short is worth nothing. */
const USEFUL_STRUCTURED_TOKENS = 1024;

/** The hold for a call is `inputNanos + outputTokens * nanosPerOutputToken`. */
export interface WorstCase {
  inputNanos: Nanos;
  /** For all choices together. */
  nanosPerOutputToken: Nanos;
  /** The allowance of one choice. It bounds the cost only if the upstream is given it as the limit. */
  outputTokens: number;
  /** The least that the allowance may be cut to. Never above `outputTokens`. */
  minOutputTokens: number;
}

function dearestInput(rates: Rates): number {
  return Math.max(rates.input, rates.cacheRead, rates.cacheWrite, rates.cacheWriteLong);
}

/**
 * The most that a request can cost on a model. A caller that knows the real token count of a prefix may lower
 * `facts.maxInputTokens` by what that saves. An unpriced model has no worst case, so this throws for one.
 */
export function worstCase(terms: ModelTerms, facts: RequestFacts): WorstCase {
  const { price } = terms;
  if (!price) throw new RangeError('A model without a price has no worst case.');

  // The context is no cap on the body's own bound: a list of prompts or of texts to embed may be many contexts long.
  const inputTokens = facts.pointsElsewhere
    ? Math.max(facts.maxInputTokens, terms.context ?? ASSUMED_CONTEXT_TOKENS)
    : facts.maxInputTokens;
  const reachable = [price, ...price.tiers.filter((tier) => inputTokens > tier.above)];
  const inputRate = Math.max(...reachable.map(dearestInput));
  const outputRate = Math.max(...reachable.map((rates) => rates.output));

  const allowance = facts.maxOutputTokens ?? terms.maxOutput ?? ASSUMED_OUTPUT_TOKENS;
  const outputTokens = facts.choices === 0 ? 0 : Math.min(allowance, terms.maxOutput ?? ASSUMED_CONTEXT_TOKENS);
  const useful = facts.hasTools || facts.jsonSchema ? USEFUL_STRUCTURED_TOKENS : USEFUL_TEXT_TOKENS;
  return {
    inputNanos: tokenCost(inputTokens, inputRate),
    nanosPerOutputToken: tokenCost(facts.choices, outputRate),
    outputTokens,
    minOutputTokens: Math.min(useful, outputTokens),
  };
}
