import type { Budget, Client } from '../config/schemas/clients.ts';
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
const CONVERSATION_LIFE_MS = 2 * 86_400_000;

/** How many conversations one owner, and the journal's summary, keep count of. */
const MAX_CONVERSATIONS = 10_000;

const DAY_MS = 86_400_000;
let lastDay = { number: Number.NaN, text: '' };

export function utcDay(timeMs: number): string {
  const number = Math.floor(timeMs / DAY_MS);
  if (number !== lastDay.number) lastDay = { number, text: new Date(timeMs).toISOString().slice(0, 10) };
  return lastDay.text;
}

function meter(period: string, account: string, kind: string, whose: string, usd: number | undefined): Meter {
  const name = `${period}/${account}`;
  return usd === undefined
    ? { name }
    : { name, limit: { nanos: toNanos(usd), label: `${kind} budget of $${usd} of ${whose}` } };
}

/** The meters that a client's call is booked on. They run with or without a budget, so a new one starts out right. */
export function clientMeters(client: Pick<Client, 'name' | 'budget'>, day: string): Meter[] {
  const account = `client/${client.name}`;
  const whose = `client "${client.name}"`;
  return [
    meter(day, account, 'daily', whose, client.budget?.daily_usd),
    meter(day.slice(0, 7), account, 'monthly', whose, client.budget?.monthly_usd),
  ];
}

/** A batch's `max_usd`. Its period is the day on which the batch expires, so it is remembered for long enough. */
export function batchMeter(id: string, expiresAt: number, usd: number): Meter {
  const limit = { nanos: toNanos(usd), label: `max_usd of $${usd} of this batch`, ofBatch: true } as const;
  return { name: `${utcDay(expiresAt)}/batch/${id}`, limit };
}

export function fleetMeters(budget: Budget | undefined, day: string): Meter[] {
  return [
    meter(day, 'fleet', 'daily', 'the fleet', budget?.daily_usd),
    meter(day.slice(0, 7), 'fleet', 'monthly', 'the fleet', budget?.monthly_usd),
  ];
}

export function conversationMeter(client: Pick<Client, 'name' | 'budget'>, id: string, day: string): Meter {
  return meter(day, `conversation/${client.name}/${id}`, 'daily', 'this conversation', client.budget?.conversation_usd);
}

const isConversationMeter = (name: string): boolean => name.startsWith('/conversation/', 'YYYY-MM-DD'.length);

/** Set for a meter that Redis keeps for less than `METER_LIFE_MS`, and not at all while it is empty. */
export const briefLifeMs = (name: string): number | undefined =>
  isConversationMeter(name) ? CONVERSATION_LIFE_MS : undefined;

/**
 * Callers can start any number of conversations, so past a bound some are forgotten: those of earlier days first, then
 * those that have spent least, since a runaway is among the dearest. A tenth goes at a time, to spare sorting often.
 */
export function surplusConversations<T extends { meter: string; nanos: Nanos }>(counts: readonly T[]): T[] {
  const conversations = counts.filter(({ meter }) => isConversationMeter(meter));
  if (conversations.length <= MAX_CONVERSATIONS) return [];
  const today = utcDay(Date.now());
  const worth = ({ meter, nanos }: T): number => (meter.startsWith(today) ? nanos : -1);
  return conversations.sort((a, b) => worth(b) - worth(a)).slice(MAX_CONVERSATIONS * 0.9);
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
