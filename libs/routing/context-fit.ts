import type { ModelTerms } from '../pricing/types.ts';
import type { RequestFacts } from '../protocol/types.ts';

/** The estimate counts 3 bytes a token. Prose and code have about 4, and hardly any text has more than 6. */
const LIKELY_SHARE = 3 / 4;
const LEAST_SHARE = 1 / 2;
/** Room for an answer worth having; an eighth of the context, if that is less. */
const USEFUL_OUTPUT_TOKENS = 1024;
/** What the estimate leaves out. vLLM refuses a request whose prompt and allowance together pass the context. */
const TEMPLATE_TOKENS = 64;
const IMAGE_TOKENS = 2048;

export interface ContextFit {
  /** `doubtful`: the estimate leaves no room for an answer, but the real count may. */
  verdict: 'fits' | 'doubtful' | 'hopeless';
  /** Set only where it is less than the client asked for. */
  maxOutputTokens?: number;
}

export function fitContext(facts: RequestFacts, { context = Infinity, maxOutput = Infinity }: ModelTerms): ContextFit {
  const { protocol, promptTokens, maxOutputTokens: asked } = facts;
  // The estimate sums a list of inputs, though each has the context to itself.
  const isList = protocol === 'embeddings' || protocol === 'other' || (protocol === 'completions' && facts.choices > 1);
  const prompt = isList ? 0 : promptTokens;
  if (prompt * LEAST_SHARE > context) return { verdict: 'hopeless' };

  const useful = Math.min(asked ?? Infinity, USEFUL_OUTPUT_TOKENS, Math.ceil(context / 8));
  const verdict = prompt + useful <= context ? 'fits' : 'doubtful';
  if (asked === undefined) return { verdict };

  let allowance = Math.min(asked, maxOutput);
  if (prompt * LIKELY_SHARE + allowance > context) {
    const left = context - prompt - TEMPLATE_TOKENS - (facts.hasImages ? IMAGE_TOKENS : 0);
    allowance = Math.min(allowance, Math.max(left, useful));
  }
  return allowance < asked ? { verdict, maxOutputTokens: allowance } : { verdict };
}
