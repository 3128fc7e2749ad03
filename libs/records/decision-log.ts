import { join } from 'node:path';
import type { Forecast } from '../outcomes/scorer.ts';
import type { Hint } from '../routing/types.ts';
import { LineWriter } from './line-writer.ts';

export interface AttemptRecord {
  route: string;
  result: string;
  /** For a slot and for a hold. */
  waited_ms: number;
  took_ms: number;
  /** The rest is given only where a request had several attempts. */
  prompt_tokens?: number;
  completion_tokens?: number;
  cost_usd?: number;
  error?: string;
}

/** What rules could test, beside the labels, so that a request can be routed again. What is absent was false. */
export interface LoggedFeatures
  extends Partial<Record<'sensitive' | 'stream' | 'has_images' | 'has_tools' | 'json_schema', true>> {
  hint?: Hint;
  /** The estimate, not an upstream's count. */
  prompt_tokens?: number;
  max_tokens?: number;
  forecast?: Forecast;
}

/** One line of decisions.jsonl: Sibyl's fields, then ours. It holds no text of a prompt or an answer. */
export interface Decision {
  time: string;
  client: string;
  endpoint: string;
  requested: string;
  profile?: string;
  rule?: string;
  task?: string;
  difficulty?: string;
  tier?: string;
  tier_reason?: string;
  route?: string;
  status: number;
  prompt_tokens?: number;
  completion_tokens?: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  cost_usd?: number;
  unpriced?: true;
  latency_ms: number;
  error?: string;
  /** The route that answered this client's very same request within the last minute. */
  regenerates?: string;
  id: string;
  /** Some of the tokens and cost are not an upstream's own count. */
  estimated?: true;
  removed?: readonly { route: string; filter: string; reason: string }[];
  attempts?: readonly AttemptRecord[];
  batch?: string;
  tags?: readonly string[];
  cache?: 'hit' | 'miss';
  features?: LoggedFeatures;
}

export const decisionsPath = (dataDir: string): string => join(dataDir, 'decisions.jsonl');

export function decisionWriter(dataDir: string, onError: (error: unknown) => void): LineWriter<Decision> {
  return new LineWriter(() => decisionsPath(dataDir), { durable: false, onError });
}
