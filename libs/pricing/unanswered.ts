import type { RequestFacts } from '../protocol/types.ts';
import type { Usage } from './types.ts';

const TOKENS_PER_SECOND = 100;

/** A call that was sent and broke off before any response: its input, and what a model could write in that time. */
export function unansweredUsage(facts: RequestFacts, allowance: number | undefined, elapsedMs: number): Usage {
  const written = Math.ceil((elapsedMs / 1000) * TOKENS_PER_SECOND);
  const output = facts.choices * Math.min(written, facts.maxOutputTokens ?? Infinity, allowance ?? Infinity);
  return { input: facts.promptTokens, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output, estimated: true };
}
