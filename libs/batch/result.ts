import { promptTotal } from '../pricing/cost.ts';
import { toUsd } from '../pricing/money.ts';
import type { Nanos, Usage } from '../pricing/types.ts';
import { oneLine } from './line.ts';
import type { Count } from './totals.ts';
import type { Api, Reason, Verdict } from './types.ts';

/** A quote inside a JSON string is escaped, so no answer's text can match. */
const CUT_OFF =
  /"(?:finish_reason"\s*:\s*"length|stop_reason"\s*:\s*"(?:max_tokens|model_context_window_exceeded)|reason"\s*:\s*"max_output_tokens)"/;

/** How one line ended. */
export interface Result {
  verdict: Verdict;
  customId: string;
  /** The line's id in the decision log. */
  requestId: string;
  /** The body is JSON, in the line's own protocol. */
  response?: { status: number; body: string };
  error?: Reason;
  route?: string;
  usage?: Usage;
  nanos?: Nanos;
  listNanos?: Nanos;
  dropped?: readonly string[];
}

/** Our own field of a result line. */
export interface ResultNotes {
  route: string;
  cost_usd: number;
  list_usd: number;
  cut_off?: true;
  dropped?: readonly string[];
}

export const UNFINISHED: Readonly<Record<'cancelled' | 'expired', Reason>> = {
  cancelled: { code: 'batch_cancelled', message: 'The batch was cancelled before this request was answered.' },
  expired: { code: 'batch_expired', message: 'The completion window ended before this request was answered.' },
};

export const requestIdOf = (batchId: string, line: number): string => `${batchId}-${line + 1}`;

/** The `result` of a line of Anthropic's. */
export function anthropicResult(verdict: Verdict, body = ''): string {
  if (verdict === 'succeeded') return `{"type":"succeeded","message":${body}}`;
  if (verdict === 'failed') return `{"type":"errored","error":${body}}`;
  return `{"type":"${verdict === 'cancelled' ? 'canceled' : verdict}"}`;
}

function notesOf({ route, nanos = 0, listNanos = 0, dropped }: Result, cutOff: boolean): string {
  if (route === undefined) return '';
  const notes: ResultNotes = { route, cost_usd: toUsd(nanos), list_usd: toUsd(listNanos) };
  if (cutOff) notes.cut_off = true;
  if (dropped?.length) notes.dropped = dropped;
  return `,"turnout":${JSON.stringify(notes)}`;
}

/** A result as the line that its client reads, and as a count. The body's bytes are the upstream's. */
export function writeResult(api: Api, result: Result): { text: string; count: Count } {
  const { verdict, requestId, response, usage } = result;
  const body = response && oneLine(response.body.trim());
  const cutOff = verdict === 'succeeded' && CUT_OFF.test(body ?? '');
  const tokens = [usage ? promptTotal(usage) : 0, usage?.cacheRead ?? 0, usage?.output ?? 0] as const;
  const count: Count = [verdict, result.route ?? '', result.nanos ?? 0, result.listNanos ?? 0, cutOff, ...tokens];
  const id = `"custom_id":${JSON.stringify(result.customId)}`;
  const notes = notesOf(result, cutOff);
  if (api === 'anthropic') return { text: `{${id},"result":${anthropicResult(verdict, body)}${notes}}`, count };
  const reply = response ? `{"status_code":${response.status},"request_id":"${requestId}","body":${body}}` : 'null';
  const error = JSON.stringify(result.error ?? null);
  return { text: `{"id":"${requestId}",${id},"response":${reply},"error":${error}${notes}}`, count };
}
