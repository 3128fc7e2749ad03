import type { Nanos } from '../pricing/types.ts';
import type { Totals, Verdict } from './types.ts';

/** What one line adds to its batch's totals. It is stored with the line's result. */
export type Count = [
  verdict: Verdict,
  route: string,
  nanos: Nanos,
  listNanos: Nanos,
  cutOff: boolean,
  inputTokens: number,
  cachedTokens: number,
  outputTokens: number,
];

export function noTotals(): Totals {
  const tokens = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  return { succeeded: 0, failed: 0, cancelled: 0, expired: 0, cutOff: 0, ...tokens, routes: {} };
}

export function addCount(totals: Totals, count: Count): void {
  const [verdict, route, nanos, listNanos, cutOff, input, cached, output] = count;
  totals[verdict]++;
  totals.cutOff += Number(cutOff);
  totals.inputTokens += input;
  totals.cachedTokens += cached;
  totals.outputTokens += output;
  if (route === '') return;
  const sums = totals.routes[route] ?? { lines: 0, nanos: 0, listNanos: 0 };
  totals.routes[route] = sums;
  sums.lines += Number(verdict === 'succeeded');
  sums.nanos += nanos;
  sums.listNanos += listNanos;
}
