import { cost, promptTotal } from '../../pricing/cost.ts';
import type { Nanos, Price, Usage } from '../../pricing/types.ts';
import { hasCacheMarkers } from '../../protocol/cache-markers.ts';
import { prefixHashes } from '../../protocol/prefix.ts';
import type { ClientRequest, Dialect, Target } from '../../protocol/types.ts';
import { MIN_SHARED_TOKENS } from '../prefix-groups.ts';

const PILOT = { share: 0.05, least: 50, most: 200 };
/** What has been measured on some lines is trusted for this many times as many. */
const TRUST = 20;
const CANCEL_MS = 30 * 60_000;
const LIVE_CALL_MS = 30_000;

/** The part of a line that a provider can read from its cache. */
export interface Reuse {
  hash: string;
  /** Of the prompt. */
  share: number;
  /** What makes the provider cache it. */
  target: Pick<Target, 'cache' | 'cacheKey'>;
}

export function reuseOf(request: ClientRequest, sharedTokens: number, { kind }: Dialect): Reuse | undefined {
  if (sharedTokens === 0) return undefined;
  const shared = prefixHashes(request).filter(
    ({ tokens, point }) => tokens >= MIN_SHARED_TOKENS && tokens <= sharedTokens && (point || kind !== 'anthropic'),
  );
  const [first, last] = [shared[0], shared.at(-1)];
  if (!first || !last) return undefined;
  const reuse = { hash: last.hash, share: Math.min(1, last.tokens / request.facts.promptTokens) };
  if (kind !== 'anthropic') return { ...reuse, target: kind === 'openai' ? { cacheKey: last.hash } : {} };
  const points = [...new Set([first, last])].flatMap(({ point }) => (point ? [point] : []));
  // Even when nine lines in ten hit, the hour's dearer writes cost more than they save.
  return { ...reuse, target: hasCacheMarkers(request) ? {} : { cache: { points, ttl: '5m' } } };
}

/** With less than half of the prompt shared, half price with no hit still beats full price with every hit. */
export const isCacheAtStake = (reuse: Reuse | undefined): reuse is Reuse => reuse !== undefined && reuse.share > 0.5;

/** What lines with the cache at stake cost in a provider's batches, and would have cost live. */
export interface Lesson {
  lines: number;
  nanos: Nanos;
  liveNanos: Nanos;
}

/** Live, the first line with a prefix writes it, and all the others read it. */
export function liveCost(price: Price, usage: Usage, { share }: Reuse, first: boolean): Nanos {
  const shared = Math.max(
    Math.round(promptTotal(usage) * share),
    usage.cacheRead + usage.cacheWrite + usage.cacheWriteLong,
  );
  const [cacheRead, cacheWrite] = first ? [0, shared] : [shared, 0];
  return cost(price, { ...usage, input: promptTotal(usage) - shared, cacheRead, cacheWrite, cacheWriteLong: 0 });
}

/**
 * How many lines with the cache at stake may be in a provider's batches at once. A batch's hit rate is anything from
 * 30% to 98%, so a few go first. Once they show that live calls are cheaper, the answer is `live`.
 */
export function stakeAllowed(lessons: readonly Lesson[], lines: number): number | 'live' {
  const sum = (field: keyof Lesson): number => lessons.reduce((total, lesson) => total + lesson[field], 0);
  if (sum('lines') >= PILOT.least / 2 && sum('nanos') > sum('liveNanos')) return 'live';
  return Math.max(sum('lines') * TRUST, Math.min(Math.max(PILOT.least, Math.ceil(lines * PILOT.share)), PILOT.most));
}

/** When to take lines back from a provider: in time for it to stop, and for the rest to be sent live. */
export function recallAt(window: { createdAt: number; expiresAt: number }, lines: number, slots: number): number {
  const quarter = (window.expiresAt - window.createdAt) / 4;
  return (
    window.expiresAt - Math.min(quarter, CANCEL_MS) - Math.min(quarter, (lines * LIVE_CALL_MS) / Math.max(1, slots))
  );
}
