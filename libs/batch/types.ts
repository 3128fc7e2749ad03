import type { Marks } from '../dispatch/marks.ts';
import type { Nanos } from '../pricing/types.ts';

/** The API that a batch came through. A background response is a batch of one line. */
export type Api = 'openai' | 'anthropic' | 'response';

/** What was asked. It never changes. Times are in milliseconds. */
export interface Spec {
  id: string;
  api: Api;
  client: string;
  /** The URL of every line, or `any`. */
  endpoint: string;
  window: string;
  createdAt: number;
  expiresAt: number;
  /** How long its results are kept after it ends. */
  keepMs: number;
  /** The request's headers that bear on its lines. Never a credential. */
  headers: Record<string, string>;
  /** The request's `X-Sibyl-Route`. */
  routeHeader?: string;
  marks?: Marks;
  inputFileId?: string;
  /** Of a background response. */
  model?: string;
  metadata?: Record<string, string>;
  maxUsd?: number;
  /** Set to keep its lines out of providers' batch APIs. */
  live?: boolean;
}

/** Why a file cannot be run. It never quotes a prompt. */
export interface Fault {
  line?: number;
  code: string;
  message: string;
  param?: string;
}

export interface Reason {
  code: string;
  message: string;
}

export type Verdict = 'succeeded' | 'failed' | 'cancelled' | 'expired';

export interface RouteTotals {
  lines: number;
  nanos: Nanos;
  /** What the same tokens cost at a provider's list price. */
  listNanos: Nanos;
}

export interface Totals extends Record<Verdict, number> {
  cutOff: number;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  routes: Record<string, RouteTotals>;
}

export type Ending = 'completed' | 'failed' | 'expired' | 'cancelled';

/** How far a batch has come. Only the holder of its lease writes this. */
export interface State {
  stage: 'validating' | 'in_progress' | 'finalizing' | Ending;
  lines: number;
  totals: Totals;
  startedAt?: number;
  finalizingAt?: number;
  endedAt?: number;
  faults?: Fault[];
  /** Why some lines are not moving. */
  waiting?: Reason[];
  /** Why none is. The batch goes on by itself once that has passed. */
  stalled?: Reason;
  /** Lines that are in providers' batches. */
  atProvider?: number;
}

/** What has been asked of a batch since it was made. */
export interface Orders {
  cancelledAt?: number;
  /** It stays paused until someone resumes it. */
  paused?: Reason;
}

export interface Batch extends Orders {
  spec: Spec;
  state: State;
}
