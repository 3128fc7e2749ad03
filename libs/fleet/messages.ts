import type { Problem } from '../common/gateway-error.ts';
import type { Usage } from '../pricing/types.ts';
import type { Failure, Protocol, Target } from '../protocol/types.ts';
import type { RequestClass } from '../routing/types.ts';
import type { Claim, Grant, Refusal, Result } from '../scheduling/claim.ts';
import type { StatedLimits } from '../scheduling/stated-limits.ts';

/** A lane's job: one attempt, without its body. */
export interface Order {
  id: string;
  owner: string;
  class: RequestClass;
  route: string;
  target: Target;
  /** It has been moved off silent nodes before, so the silence may be its own. */
  settled?: boolean;
  protocol: Protocol;
  path: string;
  headers: Readonly<Record<string, string>>;
}

/** What the client's response and the scheduler need from the upstream's headers. */
export interface Head {
  status: number;
  contentType: string;
  cacheControl?: string;
  dropped: readonly string[];
  limits?: StatedLimits;
}

/** How a call to an upstream ended. */
export interface Report {
  head?: Head;
  /** Absent when nothing is owed. */
  usage?: Usage;
  failure?: Failure;
  /** Since it was sent. */
  tookMs?: number;
}

/**
 * What processes say to each other. An attempt goes `started`, then `accepted` and any number of `content`, then
 * `ended`; or it is `declined`, unsent. `content` and `ended` travel with bytes for the client.
 */
export interface Messages {
  started: { id: string };
  /** The model is at work on the call, so a slow answer is no longer a reason to try elsewhere. */
  accepted: { id: string };
  content: { id: string; head?: Head };
  ended: { id: string; report: Report };
  declined: { id: string };
  /** The executor took the attempt's job and could not put it back. Its ticket is unclaimed. */
  mislaid: { id: string };
  cancel: { id: string };
  /** How many of an attempt's bytes have left for the client. */
  delivered: { id: string; bytes: number };
  /** From an owner to a desk, which answers `granted` or `refused`. Every claim ends with `release`. */
  claim: Claim;
  granted: { id: string; grant: Grant };
  refused: { id: string; refusal: Refusal };
  recalled: { id: string };
  begun: { id: string; limits?: StatedLimits };
  release: { id: string; result?: Result };
  /** A desk asks an owner for `claims`: all that it has there. */
  restate: Record<string, never>;
  claims: { claim: Claim; held?: Grant }[];
  /** A stage's results for one job, or why it has none. */
  staged: { id: string; results: unknown[]; problem?: Problem };
  errand: { id: number; name: string; input: unknown };
  errandDone: { id: number; output?: unknown; problem?: Problem };
}

/** An executor stops reading from the upstream when this much has not reached the client. */
export const REPLY_WINDOW_BYTES = 512 * 1024;
