import { join } from 'node:path';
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
}

export const decisionsPath = (dataDir: string): string => join(dataDir, 'decisions.jsonl');

export function decisionWriter(dataDir: string, onError: (error: unknown) => void): LineWriter<Decision> {
  return new LineWriter(() => decisionsPath(dataDir), { durable: false, onError });
}
