import { isProviderLane } from '../fleet/advert.ts';
import { promptTotal } from '../pricing/cost.ts';
import { toUsd } from '../pricing/money.ts';
import type { Nanos, Usage } from '../pricing/types.ts';
import type { AttemptRecord, Decision, LoggedFeatures } from '../records/decision-log.ts';
import type { Plan } from '../routing/types.ts';
import type { Attempted, Job, Outcome } from './types.ts';

const MAX_NAME_CHARS = 200;
const MAX_ERROR_CHARS = 300;

let lastSecond = { start: Number.NaN, text: '' };

/** `toISOString`, which is slow, is called once a second. */
function isoTime(ms: number): string {
  const start = ms - (ms % 1000);
  if (start !== lastSecond.start) lastSecond = { start, text: new Date(start).toISOString().slice(0, -4) };
  return `${lastSecond.text}${`${ms - start}`.padStart(3, '0')}Z`;
}

function sum(attempts: readonly Attempted[], amount: (usage: Usage) => number): number | undefined {
  return attempts.reduce((total, { usage }) => total + (usage ? amount(usage) : 0), 0) || undefined;
}

function withOwnShare({ record, usage, nanos, setback }: Attempted): AttemptRecord {
  return {
    ...record,
    prompt_tokens: usage && promptTotal(usage),
    completion_tokens: usage?.output,
    cost_usd: nanos ? toUsd(nanos) : undefined,
    error: setback?.problem.message.slice(0, MAX_ERROR_CHARS),
  };
}

const isUnpriced = ({ lane, usage, nanos, surcharged }: Attempted): boolean =>
  usage !== undefined && (nanos === undefined || surcharged === true) && isProviderLane(lane);

/** What a request's attempts cost together. Undefined if one of them has no price. */
export function costOf(attempts: readonly Attempted[]): Nanos | undefined {
  return attempts.some(isUnpriced) ? undefined : attempts.reduce((total, { nanos }) => total + (nanos ?? 0), 0);
}

function loggedFeatures({ request: { facts }, hint }: Job, { sensitive, forecast }: Plan): LoggedFeatures {
  return {
    hint: hint === 'auto' ? undefined : hint,
    sensitive,
    stream: facts.stream || undefined,
    has_images: facts.hasImages || undefined,
    has_tools: facts.hasTools || undefined,
    json_schema: facts.jsonSchema || undefined,
    prompt_tokens: facts.promptTokens,
    max_tokens: facts.maxOutputTokens,
    forecast,
  };
}

/** The decision log's line for a request. Tokens and cost cover all of its attempts. */
export function decisionOf(job: Job, outcome: Outcome, now: number): Decision {
  const { attempts, opening, setback, cache, plan = opening?.plan } = outcome;
  const sent = attempts.filter(({ record }) => record.result !== 'unsent');
  return {
    time: isoTime(job.startedAt),
    client: job.client.name,
    endpoint: job.request.path.replace(/\?.*/, '').slice(0, MAX_NAME_CHARS),
    requested: job.request.facts.model.slice(0, MAX_NAME_CHARS),
    profile: plan?.profile,
    rule: plan?.rule,
    task: plan?.labels?.task,
    difficulty: plan?.labels?.difficulty,
    tier: plan?.tier?.tier,
    tier_reason: plan?.tier?.reason.slice(0, MAX_ERROR_CHARS),
    route: opening?.route.id ?? attempts.at(-1)?.record.route,
    status: setback?.problem.status ?? opening?.head.status ?? 200,
    prompt_tokens: sum(sent, promptTotal),
    completion_tokens: sum(sent, (usage) => usage.output),
    cache_read_tokens: sum(sent, (usage) => usage.cacheRead),
    cache_write_tokens: sum(sent, (usage) => usage.cacheWrite + usage.cacheWriteLong),
    cost_usd: toUsd(sent.reduce((total, { nanos }) => total + (nanos ?? 0), 0)) || undefined,
    unpriced: sent.some(isUnpriced) || undefined,
    latency_ms: now - job.startedAt,
    error: setback?.problem.message.slice(0, MAX_ERROR_CHARS),
    id: job.id,
    estimated: sent.some(({ usage, nanos }) => (usage ? usage.estimated : Boolean(nanos))) || undefined,
    removed: plan?.removed.length ? plan.removed : undefined,
    attempts: sent.length > 0 ? sent.map(sent.length > 1 ? withOwnShare : ({ record }) => record) : undefined,
    batch: job.batch?.id,
    tags: job.marks?.tags,
    cache,
    features: plan && loggedFeatures(job, plan),
  };
}
