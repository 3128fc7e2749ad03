import type { Labels } from '../classify/labels.ts';
import { cost, promptTotal } from '../pricing/cost.ts';
import { utcDay } from '../pricing/meters.ts';
import { toUsd } from '../pricing/money.ts';
import type { Price } from '../pricing/types.ts';
import { DAY_MS } from './retention.ts';
import type { Sample } from './sample.ts';

const MONTH_DAYS = 30;

/** The requests that one day's samples of a profile and cell stand for. It outlives them, as they may be crowded out. */
export interface Traffic extends Labels {
  day: string;
  profile: string;
  /** When the first of them came. */
  since: number;
  requests: number;
  input: number;
  cached: number;
  output: number;
}

type Scope = Pick<Traffic, 'profile'> & Partial<Labels>;

const isWithin = (row: Traffic, { profile, task = row.task, difficulty = row.difficulty }: Scope): boolean =>
  row.profile === profile && row.task === task && row.difficulty === difficulty;

export function countTraffic(rows: Traffic[], { time, profile, task, difficulty, traffic }: Sample): void {
  if (!traffic) return;
  const { weight, usage } = traffic;
  const day = utcDay(time);
  let row = rows.findLast((other) => other.day === day && isWithin(other, { profile, task, difficulty }));
  if (!row) {
    row = { day, profile, task, difficulty, since: time, requests: 0, input: 0, cached: 0, output: 0 };
    rows.push(row);
  }
  row.requests += weight;
  row.input += weight * (promptTotal(usage) - usage.cacheRead);
  row.cached += weight * usage.cacheRead;
  row.output += weight * usage.output;
}

/** What a month of these requests would cost at this price. Less than a day of traffic is taken for a whole day's. */
export function monthlyUsd(rows: readonly Traffic[], scope: Scope, price: Price, now: number): number {
  const days = Math.max(
    1,
    ...rows.filter(({ profile }) => profile === scope.profile).map(({ since }) => (now - since) / DAY_MS),
  );
  let nanos = 0;
  for (const { requests, input, cached, output } of rows.filter((row) => isWithin(row, scope))) {
    const one = { input: input / requests, cacheRead: cached / requests, output: output / requests };
    nanos += requests * cost(price, { ...one, cacheWrite: 0, cacheWriteLong: 0, estimated: true });
  }
  return toUsd(Math.round((nanos / days) * MONTH_DAYS));
}
