import type { Usage } from '../pricing/types.ts';
import type { PrefixHash } from '../protocol/prefix.ts';
import type { CacheMarks } from '../protocol/types.ts';
import type { StatedLimits } from './stated-limits.ts';

/** Indexes into `REQUEST_CLASSES`. */
export const LIVE = 0;
export const BATCH = 1;
export const CALIBRATION = 2;

export interface RateLimits {
  requests_per_minute?: number;
  tokens_per_minute?: number;
}

export interface ClientLimits extends RateLimits {
  concurrency?: number;
}

/** One attempt's request for a place. Plain data with no prompt text, and no clock time, as it may cross machines. */
export interface Claim {
  id: string;
  lane: string;
  route: string;
  /** Set for a local model. */
  model?: string;
  client: string;
  weight: number;
  rank: number;
  batch?: string;
  /** Since the request first asked for this route. */
  waitedMs: number;
  /** It is refused at once if it plainly cannot start within this. */
  startWithinMs: number;
  /** The longest that it is passed over for the sake of a loaded model or a warm cache. */
  maxWaitMs: number;
  /** An estimate. */
  promptTokens: number;
  /** The allowance of all its choices, if it has one. */
  outputTokens?: number;
  /** The provider counts that whole allowance against its limits, as OpenAI does and Anthropic does not. */
  chargedUpFront?: boolean;
  prefixes?: readonly PrefixHash[];
  /** Its batch has another line that begins with this many of its tokens. */
  sharedTokens?: number;
  /** The provider caches only what we mark, or does so without our help. */
  caching?: 'marked' | 'automatic';
  /** The provider's count of its prompt will cover all of its text. */
  countable?: boolean;
  clientLimits?: ClientLimits;
  routeLimits?: RateLimits;
  /** The same request has had a place before. */
  again?: boolean;
  /** Nodes on which it has failed. */
  avoid?: readonly string[];
  /** It has seen a shared KV pool overflow, and now takes the whole pool. */
  alone?: boolean;
}

/** Leave to send an attempt. */
export interface Grant {
  /** The queue of the node that is to serve it. */
  node?: string;
  /** Its model is still loading there. */
  loading?: boolean;
  cache?: CacheMarks;
  /** Others wait for its answer to begin. */
  leads?: boolean;
  /** By how much the upper bound on its input tokens may be lowered. */
  sparedTokens?: number;
}

/** Why a claim was refused, and about when another could start. */
export interface Refusal {
  cause: 'lane_full' | 'lane_slow' | 'client_limit';
  retryAfterMs: number;
}

/** What came of a grant. */
export interface Result {
  end: 'answered' | 'failed' | 'unreachable' | 'other';
  usage?: Usage;
  /** At the upstream. */
  tookMs?: number;
  limits?: StatedLimits;
}

/** A claim inside the scheduler. */
export interface Entry {
  readonly claim: Claim;
  readonly owner: string;
  readonly since: number;
  grant?: Grant;
  grantedAt?: number;
}

/** What an answer is charged until its real length is known. */
export const ASSUMED_OUTPUT_TOKENS = 256;

export function expectedTokens({ promptTokens, outputTokens }: Claim): number {
  return promptTokens + Math.min(outputTokens ?? Infinity, ASSUMED_OUTPUT_TOKENS);
}

/** The more urgent class first, and within one the older claim. */
export function byUrgency(a: Entry, b: Entry): number {
  return a.claim.rank - b.claim.rank || a.since - b.since;
}

/** A running average that follows the last ten or so samples. */
export function blend(average: number | undefined, sample: number): number {
  return average === undefined ? sample : average + (sample - average) / 10;
}
