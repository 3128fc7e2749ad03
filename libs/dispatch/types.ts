import type { Signal } from '../common/cancellation.ts';
import type { Problem } from '../common/gateway-error.ts';
import type { Config } from '../config/config.ts';
import type { Client } from '../config/schemas/clients.ts';
import type { Head } from '../fleet/messages.ts';
import type { Meter } from '../pricing/meters.ts';
import type { Nanos, Usage } from '../pricing/types.ts';
import type { ClientRequest, FailureKind, HeaderValues } from '../protocol/types.ts';
import type { AttemptRecord } from '../records/decision-log.ts';
import type { Hint, Plan, RequestClass, Route } from '../routing/types.ts';
import type { RequestTrace } from '../telemetry/request-trace.ts';
import type { Marks } from './marks.ts';

/** One request, as its owner hands it to the dispatcher. */
export interface Job {
  id: string;
  class: RequestClass;
  client: Client;
  config: Config;
  hint: Hint;
  request: ClientRequest;
  marks?: Marks;
  /** All of a live caller's headers, for the trace that they may name. */
  headers?: HeaderValues;
  /** Set by the dispatcher while it runs the job, if traces are exported. */
  trace?: RequestTrace;
  startedAt: number;
  deadline: number;
  /** Aborted, with a GatewayError as the reason, when the caller leaves or the deadline passes. */
  signal: Signal;
  /** The batch that this is a line of, with the meter of its `max_usd`. */
  batch?: { id: string; meter?: Meter };
  /** How many of a line's leading tokens another line of its batch has too. */
  sharedTokens?: number;
  /** Called when an executor takes one of its attempts. Until then, aborting it wastes nothing. */
  onStart?(): void;
}

/** What is known of an answer when its first bytes come. */
export interface Opening {
  plan: Plan;
  route: Route;
  head: Head;
  /** Set when the budget could not pay for the whole output allowance. */
  cutToTokens?: number;
}

/** Takes a stream's bytes as they come, and calls `delivered` when they have left. */
export type Sink = (opening: Opening, bytes: Buffer, delivered: () => void) => void;

/**
 * Why an attempt gave no answer: an upstream's failure, or
 * - `spent`: a budget cannot pay for it.
 * - `absent`: nobody serves the route.
 * - `busy`: too much is waiting for the route already.
 * - `slow`: a local model did not start to answer in time.
 * - `lost`: its executor died.
 * - `unsent`: it came back untouched, which costs no try.
 * - `recalled`: calibration gave its slot to a live request.
 * - `paused`: the operator has paused its client or its provider.
 * - `stopped`: the caller left, or the deadline passed or cannot be met.
 */
export interface Setback {
  kind: FailureKind | 'spent' | 'absent' | 'busy' | 'slow' | 'lost' | 'unsent' | 'recalled' | 'paused' | 'stopped';
  problem: Problem;
  /** The upstream's own error, for the client alone. */
  body?: string;
}

export interface Attempted {
  record: AttemptRecord;
  lane: string;
  /** The queue of the node that it was placed on. */
  node?: string;
  /** The scheduler gave it a place. */
  placed?: boolean;
  /** The response stated the provider's limits. */
  paced?: boolean;
  /** Set once the upstream has answered, or a stream has begun. */
  opening?: Opening;
  /** An unstreamed answer, or the end of a stream. */
  bytes?: Buffer;
  setback?: Setback;
  usage?: Usage;
  /** Absent for a local model, and for a provider's that has no price. */
  nanos?: Nanos;
  /** The provider bills more than `nanos`. */
  surcharged?: boolean;
}

/** How a request ended. With no `setback` it has an answer. */
export interface Outcome extends Pick<Attempted, 'opening' | 'bytes' | 'setback'> {
  plan?: Plan;
  attempts: Attempted[];
  /** Set if the answer cache was asked. A hit has no attempts, and its `bytes` are the whole answer, even of a stream. */
  cache?: 'hit' | 'miss';
}
