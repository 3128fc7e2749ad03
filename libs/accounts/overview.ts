import type { Price } from '../pricing/types.ts';
import type { Decision } from '../records/decision-log.ts';
import { isLocal } from './postings.ts';
import { type Amounts, amountsOf, type UsageRow } from './usage.ts';

const AMOUNTS = Object.keys(amountsOf({})) as (keyof Amounts)[];

/** Rows by model, less some of their traffic. */
export function without(rows: readonly UsageRow[], part: readonly UsageRow[]): UsageRow[] {
  const byModel = new Map(part.map((row) => [row.model, row]));
  return rows.map((row) => {
    const less = byModel.get(row.model);
    return less ? { ...row, ...Object.fromEntries(AMOUNTS.map((name) => [name, row[name] - less[name]])) } : row;
  });
}

/** Of the requests that were answered, the part that local models answered. The rows are by model. */
export function localShare(rows: readonly UsageRow[]): number | undefined {
  const answered = (some: readonly UsageRow[]): number => some.reduce((sum, row) => sum + row.requests - row.errors, 0);
  return answered(rows) > 0
    ? answered(rows.filter(({ model }) => isLocal(model ?? undefined))) / answered(rows)
    : undefined;
}

/**
 * What the same tokens would have cost at one price, less what they did cost. The rows are by model. Embeddings, which
 * have no output, are left out, and so is a model with no price, which would count as free.
 */
export function savingUsd(rows: readonly UsageRow[], price: Price): number {
  let saving = 0;
  for (const row of rows.filter(({ completion_tokens, unpriced }) => completion_tokens > 0 && unpriced === 0)) {
    const fresh = row.prompt_tokens - row.cache_read_tokens - row.cache_write_tokens;
    const input =
      fresh * price.input + row.cache_read_tokens * price.cacheRead + row.cache_write_tokens * price.cacheWrite;
    saving += (input + row.completion_tokens * price.output) / 1e6 - row.cost_usd;
  }
  return Number(saving.toFixed(6));
}

/** Of the clients' live requests that were answered. */
export function latencyOf(
  decisions: readonly Decision[],
): { requests: number; p50_ms: number; p95_ms: number } | undefined {
  const times = decisions
    .flatMap(({ error, batch, client, latency_ms }) => (error || batch || client.startsWith('@') ? [] : latency_ms))
    .sort((a, b) => a - b);
  const at = (share: number): number => times[Math.ceil(times.length * share) - 1] ?? 0;
  return times.length > 0 ? { requests: times.length, p50_ms: at(0.5), p95_ms: at(0.95) } : undefined;
}
