import type { Client } from '../config/schemas/clients.ts';
import { toNanos } from './money.ts';
import type { Nanos } from './types.ts';

/** Spend and holds are counted on meters, one for each account and period. */
export interface Meter {
  /** `<period>/<account>`, where the period is a UTC day or month. */
  name: string;
  /** A batch may hold all of its own limit, but only a share of any other. */
  limit?: { nanos: Nanos; label: string; ofBatch?: true };
}

/** How long spend is remembered: two whole months. */
export const METER_LIFE_MS = 62 * 86_400_000;

export function utcDay(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 10);
}

function meter(period: string, account: string, kind: string, usd: number | undefined): Meter {
  const name = `${period}/${account}`;
  return usd === undefined ? { name } : { name, limit: { nanos: toNanos(usd), label: `${kind} budget of $${usd}` } };
}

/** The meters that a client's call is booked on. They run with or without a budget, so a new one starts out right. */
export function clientMeters(client: Pick<Client, 'name' | 'budget'>, day: string): Meter[] {
  const account = `client/${client.name}`;
  return [
    meter(day, account, 'daily', client.budget?.daily_usd),
    meter(day.slice(0, 7), account, 'monthly', client.budget?.monthly_usd),
  ];
}

/** A batch's `max_usd`. Its period is the day on which the batch expires, so it is remembered for long enough. */
export function batchMeter(id: string, expiresAt: number, usd: number): Meter {
  const limit = { nanos: toNanos(usd), label: `max_usd of $${usd}`, ofBatch: true } as const;
  return { name: `${utcDay(expiresAt)}/batch/${id}`, limit };
}

export function readDailyMeter(name: string): { day: string; client: string } | undefined {
  const [, day, client] = /^(\d{4}-\d\d-\d\d)\/client\/(.+)$/.exec(name) ?? [];
  return day && client ? { day, client } : undefined;
}

/** Whether a meter's period ended before the given day began. */
export function endedBefore(name: string, day: string): boolean {
  const period = name.slice(0, name.indexOf('/'));
  return period < day.slice(0, period.length);
}
