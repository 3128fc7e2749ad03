import { isProviderLane } from '../fleet/advert.ts';
import { readDailyMeter, utcDay } from '../pricing/meters.ts';
import type { Decision } from '../records/decision-log.ts';
import type { Purpose, Settlement, Tally } from '../records/tally.ts';

// Whatever a provider bills comes from the journal, which is synced to disk and is what budgets count. The decision
// log adds the requests, and the tokens of local models.

export const COUNTS = [
  'requests',
  'errors',
  'cache_hits',
  'regenerated',
  'unpriced',
  'prompt_tokens',
  'completion_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'nanos',
  'estimated_nanos',
] as const;

/** What is absent is 0. */
export type Counts = Partial<Record<(typeof COUNTS)[number], number>>;

/** What a row of the accounts is about. */
export interface Subject extends Purpose {
  client: string;
  /** A route. Absent where a request reached none, and for spend that is known only as a sum. */
  model?: string;
}

export interface Row extends Subject {
  counts: Counts;
}

/** What one record adds to the accounts. */
export interface Posting {
  day: string;
  rows: Row[];
}

export function addCounts(sum: Counts, counts: Counts): void {
  for (const key in counts) {
    const name = key as keyof Counts;
    if (counts[name]) sum[name] = (sum[name] ?? 0) + counts[name];
  }
}

export function postSettlement({ meters, route, batch, tags, nanos, usage }: Settlement): Posting | undefined {
  const daily = meters.map(readDailyMeter).find(Boolean);
  if (!daily || (nanos === 0 && !usage)) return undefined;
  const written = usage && usage.cacheWrite + usage.cacheWriteLong;
  const counts: Counts = {
    prompt_tokens: usage && usage.input + usage.cacheRead + (written ?? 0),
    completion_tokens: usage?.output,
    cache_read_tokens: usage?.cacheRead,
    cache_write_tokens: written,
    nanos,
    estimated_nanos: (usage ? usage.estimated : route !== undefined) ? nanos : 0,
  };
  return { day: daily.day, rows: [{ client: daily.client, model: route, batch, tags, counts }] };
}

export const isLocal = (model: string | undefined): boolean => model !== undefined && !isProviderLane(model);

export function postDecision(decision: Decision): Posting | undefined {
  const { time, client, route, batch, tags, attempts = [] } = decision;
  const timeMs = Date.parse(time);
  if (Number.isNaN(timeMs) || typeof client !== 'string') return undefined;
  const counts: Counts = {
    requests: 1,
    errors: Number(decision.status >= 400),
    cache_hits: Number(decision.cache === 'hit'),
    regenerated: Number(decision.regenerates !== undefined),
    unpriced: Number(decision.unpriced === true),
  };
  const rows: Row[] = [{ client, model: route, batch, tags, counts }];
  if (attempts.length > 1) {
    for (const { route: model, prompt_tokens, completion_tokens } of attempts) {
      if (isLocal(model) && prompt_tokens) {
        rows.push({ client, model, batch, tags, counts: { prompt_tokens, completion_tokens } });
      }
    }
  } else if (isLocal(route)) {
    counts.prompt_tokens = decision.prompt_tokens;
    counts.completion_tokens = decision.completion_tokens;
    counts.cache_read_tokens = decision.cache_read_tokens;
  }
  return { day: time.endsWith('Z') ? time.slice(0, 10) : utcDay(timeMs), rows };
}

/** By day: the holds of processes that died, which count as spent although no settlement shows them. */
export function lapsedRows(tally: Tally): Record<string, Row[]> {
  const days: Record<string, Row[]> = {};
  for (const { lapse, settledAt, sums } of Object.values(tally)) {
    for (const [meter, part] of lapse && lapse.time > settledAt ? Object.entries(lapse.parts) : []) {
      const daily = readDailyMeter(meter);
      const nanos = part - (sums[meter] ?? 0);
      if (!daily || nanos <= 0) continue;
      days[daily.day] ??= [];
      days[daily.day]?.push({ client: daily.client, counts: { nanos, estimated_nanos: nanos } });
    }
  }
  return days;
}
