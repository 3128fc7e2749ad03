import { toUsd } from '../pricing/money.ts';
import type { StoredFile } from './file-store.ts';
import type { Batch, Reason, Spec, State } from './types.ts';

const seconds = (ms: number | undefined): number | null => (ms === undefined ? null : Math.floor(ms / 1000));
const rfc3339 = (ms: number | undefined): string | null => (ms === undefined ? null : new Date(ms).toISOString());

/** What we say of a batch beyond either API's own fields. */
export interface Progress {
  status: State['stage'] | 'cancelling';
  lines: number;
  succeeded: number;
  failed: number;
  cancelled: number;
  expired: number;
  cut_off: number;
  at_provider: number;
  cost_usd: number;
  list_usd: number;
  max_usd: number | null;
  routes: Record<string, { lines: number; cost_usd: number; list_usd: number }>;
  paused: Reason | null;
  waiting: Reason[];
}

export function progressOf({ spec, state, cancelledAt, paused }: Batch): Progress {
  const { succeeded, failed, cancelled, expired, cutOff, routes } = state.totals;
  const open = state.endedAt === undefined;
  const sum = (field: 'nanos' | 'listNanos'): number =>
    toUsd(Object.values(routes).reduce((total, route) => total + route[field], 0));
  const byRoute = Object.entries(routes).map(([route, { lines, nanos, listNanos }]) => [
    route,
    { lines, cost_usd: toUsd(nanos), list_usd: toUsd(listNanos) },
  ]);
  return {
    status: open && cancelledAt !== undefined ? 'cancelling' : state.stage,
    lines: state.lines,
    succeeded,
    failed,
    cancelled,
    expired,
    cut_off: cutOff,
    at_provider: state.atProvider ?? 0,
    cost_usd: sum('nanos'),
    list_usd: sum('listNanos'),
    max_usd: spec.maxUsd ?? null,
    routes: Object.fromEntries(byRoute),
    paused: (open && ((cancelledAt === undefined && paused) || state.stalled)) || null,
    waiting: state.waiting ?? [],
  };
}

/** Fixed in advance, so that a batcher that ends a batch a second time makes the same files. */
export function resultFileIds({ id }: Spec): { output: string; errors: string } {
  const stem = id.replace(/^[a-z]+_/, 'file-').slice(0, -1);
  return { output: `${stem}0`, errors: `${stem}1` };
}

interface ApiObject {
  id: string;
  [field: string]: unknown;
}

export function listObject(data: { id: string }[], more: boolean): object {
  return { object: 'list', data, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null, has_more: more };
}

export function fileObject({ id, bytes, createdAt, expiresAt, filename, purpose }: StoredFile): ApiObject {
  const times = { created_at: seconds(createdAt), expires_at: seconds(expiresAt) };
  return { id, object: 'file', bytes, ...times, filename, purpose, status: 'processed' };
}

export function openAiBatch(batch: Batch): ApiObject {
  const { spec, state } = batch;
  const { succeeded, failed, cancelled, expired, inputTokens, cachedTokens, outputTokens } = state.totals;
  const progress = progressOf(batch);
  const files = state.endedAt === undefined ? undefined : resultFileIds(spec);
  const unanswered = failed + cancelled + expired;
  const endedAs = (stage: State['stage']): number | null => (state.stage === stage ? seconds(state.endedAt) : null);
  const faults = state.faults?.map((fault) => ({ ...fault, line: fault.line ?? null, param: fault.param ?? null }));
  return {
    id: spec.id,
    object: 'batch',
    endpoint: spec.endpoint,
    errors: faults ? { object: 'list', data: faults } : null,
    input_file_id: spec.inputFileId,
    completion_window: spec.window,
    status: progress.status,
    output_file_id: files && succeeded > 0 ? files.output : null,
    error_file_id: files && unanswered > 0 ? files.errors : null,
    created_at: seconds(spec.createdAt),
    in_progress_at: seconds(state.startedAt),
    expires_at: seconds(spec.expiresAt),
    finalizing_at: seconds(state.finalizingAt),
    completed_at: endedAs('completed'),
    failed_at: endedAs('failed'),
    expired_at: endedAs('expired'),
    cancelling_at: seconds(batch.cancelledAt),
    cancelled_at: endedAs('cancelled'),
    request_counts: { total: state.lines, completed: succeeded, failed: unanswered },
    usage: {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cachedTokens },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: inputTokens + outputTokens,
    },
    metadata: spec.metadata ?? null,
    turnout: progress,
  };
}

/** As at Anthropic, every request counts as `processing` until the batch has ended. */
export function anthropicBatch(batch: Batch, origin: string): ApiObject {
  const { spec, state, cancelledAt } = batch;
  const { succeeded, failed, cancelled, expired } = state.totals;
  const ended = state.endedAt !== undefined;
  return {
    id: spec.id,
    type: 'message_batch',
    processing_status: ended ? 'ended' : cancelledAt === undefined ? 'in_progress' : 'canceling',
    request_counts: ended
      ? { processing: 0, succeeded, errored: failed, canceled: cancelled, expired }
      : { processing: state.lines, succeeded: 0, errored: 0, canceled: 0, expired: 0 },
    created_at: rfc3339(spec.createdAt),
    expires_at: rfc3339(spec.expiresAt),
    ended_at: rfc3339(state.endedAt),
    cancel_initiated_at: rfc3339(cancelledAt),
    archived_at: null,
    results_url: ended ? `${origin}/v1/messages/batches/${spec.id}/results` : null,
    turnout: progressOf(batch),
  };
}
