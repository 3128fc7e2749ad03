import { own } from '../config/own.ts';
import { DEFAULT_SCHEDULING } from '../config/schemas/scheduling.ts';
import { laneOf } from '../fleet/advert.ts';
import type { Ending } from '../fleet/attempts.ts';
import { hasCacheMarkers } from '../protocol/cache-markers.ts';
import type { ClientRequest } from '../protocol/types.ts';
import { REQUEST_CLASSES, type Route } from '../routing/types.ts';
import type { Claim, Result } from '../scheduling/claim.ts';
import { MIN_CACHED_TOKENS } from '../scheduling/prompt-caches.ts';
import { isHashed, prefixesOf } from './prefixes.ts';
import type { Attempted, Job, Setback } from './types.ts';

/** On a node, a shorter prompt is prefilled in less time than it takes to find where it is warm. */
const MIN_PLACED_TOKENS = 256;
/** Of a caller's own timeout. The rest is left for the answer. */
const WAITING_PART = 0.75;
/** With any of these, a provider may count fewer tokens than the request holds. */
const TRIMMING_FIELDS = ['truncation', 'context_management', 'transforms', 'truncate_prompt_tokens'];

export interface Asking {
  id: string;
  job: Job;
  route: Route;
  /** The request's attempts so far, at any route. */
  earlier: readonly Attempted[];
  /** When it first asked for this route. */
  since: number;
  /** It has had a place before. */
  again: boolean;
  limitMs?: number;
  /** There is a choice of node or of order. */
  hasChoice: boolean;
}

/** OpenAI itself, or a proxy that the configuration lists under its name. */
function isOpenAi({ config }: Job, { provider, dialect }: Route): boolean {
  if (provider === undefined || dialect.kind === 'anthropic') return false;
  return dialect.kind === 'openai' || (own(config.providers, provider)?.catalog ?? provider) === 'openai';
}

function isCountable({ json, facts, conversation }: ClientRequest): boolean {
  return (
    !facts.pointsElsewhere && conversation.toolChoice !== 'none' && TRIMMING_FIELDS.every((name) => !(name in json))
  );
}

/**
 * The official SDKs state their timeout. In a longer queue every call would be abandoned just after it had started.
 * A stream's keep-alives hold that timeout off.
 */
function lastUsefulStart({ headers, request, startedAt }: Job): number {
  const seconds = Number(headers?.['x-stainless-read-timeout'] ?? headers?.['x-stainless-timeout']);
  return seconds > 0 && !request.facts.stream ? startedAt + seconds * 1000 * WAITING_PART : Infinity;
}

/** Hashing is the one costly part of a claim, so it is done only where something depends on it. */
function cacheFields({ job, route, hasChoice }: Asking): Pick<Claim, 'prefixes' | 'caching' | 'countable'> | undefined {
  const { request, client, config, batch } = job;
  const { promptTokens, choices } = request.facts;
  const local = route.provider === undefined;
  if (choices === 0 || promptTokens < (local ? MIN_PLACED_TOKENS : MIN_CACHED_TOKENS)) return undefined;
  if (local) return hasChoice || isHashed(request) ? { prefixes: prefixesOf(request) } : undefined;
  const anthropic = route.dialect.kind === 'anthropic';
  const caches = anthropic || isOpenAi(job, route);
  if (!(caches || client.budget || config.budget || batch?.meter || isHashed(request))) return undefined;
  const caching = anthropic && !hasCacheMarkers(request) ? 'marked' : 'automatic';
  return { prefixes: prefixesOf(request), caching: caches ? caching : undefined, countable: isCountable(request) };
}

export function claimOf(asking: Asking, now: number): Claim {
  const { id, job, route, earlier, since, again, limitMs = Infinity } = asking;
  const { client, config } = job;
  const { promptTokens, maxOutputTokens = Infinity, choices } = job.request.facts;
  const allowance = Math.min(maxOutputTokens, route.maxOutputTokens ?? Infinity);
  const claim: Claim = {
    id,
    lane: laneOf(route),
    route: route.id,
    model: route.provider === undefined ? route.model : undefined,
    client: client.name,
    weight: client.weight,
    rank: REQUEST_CLASSES.indexOf(job.class),
    batch: job.batch?.id,
    sharedTokens: job.sharedTokens,
    waitedMs: now - since,
    startWithinMs: Math.min(job.deadline, since + limitMs, lastUsefulStart(job)) - now,
    maxWaitMs: (config.scheduling ?? DEFAULT_SCHEDULING).max_wait_seconds * 1000,
    promptTokens,
    outputTokens: choices > 0 && allowance === Infinity ? undefined : choices && allowance * choices,
    chargedUpFront: route.dialect.kind !== 'anthropic',
    clientLimits: client.limits,
    routeLimits: route.provider === undefined ? undefined : own(config.providers, route.provider)?.limits,
    again,
  };
  if (earlier.length > 0) {
    claim.avoid = earlier.flatMap(({ node }) => node ?? []);
    claim.alone = earlier.some(({ setback }) => setback?.problem.code === 'upstream_context_full');
  }
  return Object.assign(claim, cacheFields(asking));
}

/** Names the first part of a prompt that OpenAI can cache, so that requests which share it reach the same machine. */
export function cacheKeyOf(job: Job, route: Route, { prefixes }: Claim): string | undefined {
  return prefixes && isOpenAi(job, route)
    ? prefixes.find(({ tokens }) => tokens >= MIN_CACHED_TOKENS)?.hash
    : undefined;
}

/** What the scheduler learns from an attempt. */
export function resultOf(ending: Ending, setback: Setback | undefined): Result | undefined {
  if (ending.kind !== 'reported') return undefined;
  const { usage, head, tookMs } = ending.report;
  const failed = setback?.problem.code === 'upstream_unreachable' ? 'unreachable' : 'failed';
  const end = setback ? (setback.kind === 'unavailable' ? failed : 'other') : 'answered';
  return { end, usage, tookMs, limits: head?.limits };
}
