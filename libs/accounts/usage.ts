import { toUsd } from '../pricing/money.ts';
import type { Accounts } from './accounts.ts';
import { addCounts, COUNTS, type Counts, type Row } from './postings.ts';

export const DIMENSIONS = ['day', 'month', 'client', 'model', 'batch', 'tag'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export const MAX_GROUPS = 100_000;

export interface UsageQuery {
  by: readonly Dimension[];
  /** UTC days, both included. */
  from: string;
  to: string;
  client?: string;
  model?: string;
  batch?: string;
  tag?: string;
}

export type Amounts = Record<Exclude<keyof Counts, `${string}nanos`> | 'cost_usd' | 'estimated_usd', number>;

/** Null stands for none: no tag, no batch, no route. */
export type UsageRow = Partial<Record<Dimension, string | null>> & Amounts;

export interface Usage extends Pick<UsageQuery, 'by' | 'from' | 'to'> {
  rows: UsageRow[];
  /** A request with several tags is in the row of each, and here once. */
  total: Amounts;
  /** There were more groups than `MAX_GROUPS`, and the rows lack some. */
  truncated?: true;
}

export function amountsOf(counts: Counts): Amounts {
  const whole = COUNTS.filter((name) => !name.endsWith('nanos')).map((name) => [name, counts[name] ?? 0]);
  return {
    ...Object.fromEntries(whole),
    cost_usd: toUsd(counts.nanos ?? 0),
    estimated_usd: toUsd(counts.estimated_nanos ?? 0),
  };
}

function passes(row: Row, { client, model, batch, tag }: UsageQuery): boolean {
  const agree = (wanted?: string, value?: string): boolean => wanted === undefined || wanted === value;
  const tagged = tag === undefined || row.tags?.includes(tag) === true;
  return tagged && agree(client, row.client) && agree(model, row.model) && agree(batch, row.batch);
}

/** The values of each group that a row belongs to. */
function groupsOf(row: Row, day: string, by: readonly Dimension[]): (string | null)[][] {
  const valueIn = (dimension: Dimension, tag: string | null): string | null => {
    if (dimension === 'tag') return tag;
    if (dimension === 'day' || dimension === 'month') return dimension === 'day' ? day : day.slice(0, 7);
    return row[dimension] ?? null;
  };
  const tags = (by.includes('tag') && row.tags) || [null];
  return tags.map((tag) => by.map((dimension) => valueIn(dimension, tag)));
}

/** Rows come by rising date, and then the dearest first. */
export async function reportUsage(accounts: Accounts, query: UsageQuery): Promise<Usage> {
  const { by, from, to } = query;
  const groups = new Map<string, { values: (string | null)[]; counts: Counts }>();
  const total: Counts = {};
  let truncated: true | undefined;
  const add = (values: (string | null)[], counts: Counts): void => {
    const key = values.join('\n');
    if (!groups.has(key) && groups.size < MAX_GROUPS) groups.set(key, { values, counts: {} });
    const group = groups.get(key);
    if (group) addCounts(group.counts, counts);
    else truncated = true;
  };
  for (const day of (await accounts.days()).filter((day) => day >= from && day <= to)) {
    for (const row of accounts.rows(day)) {
      if (!passes(row, query)) continue;
      addCounts(total, row.counts);
      for (const values of groupsOf(row, day, by)) add(values, row.counts);
    }
  }
  const rows: UsageRow[] = [...groups.values()].map(({ values, counts }) => ({
    ...Object.fromEntries(by.map((dimension, index) => [dimension, values[index]])),
    ...amountsOf(counts),
  }));
  const dateOf = (row: UsageRow): string => row.day ?? row.month ?? '';
  rows.sort((a, b) => dateOf(a).localeCompare(dateOf(b)) || b.cost_usd - a.cost_usd || b.requests - a.requests);
  return { by, from, to, rows, total: amountsOf(total), truncated };
}
