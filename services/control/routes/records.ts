import { z } from 'zod';
import { amountsOf, DIMENSIONS, type Usage } from '../../../libs/accounts/usage.ts';
import { refuse } from '../../../libs/common/refuse.ts';
import { utcDay } from '../../../libs/pricing/meters.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const PAGE_PATIENCE_MS = 1000;
const STATS_DAYS = 30;
const STATS_LAST = 50;

const optionalText = z.string().max(300).optional();
const daySchema = z.iso.date('write a day as YYYY-MM-DD');
const timeSchema = z.union([z.iso.datetime({ offset: true }), daySchema], 'write a time as 2027-01-31T08:00:00Z');

const amountsSchema = z.object(Object.fromEntries(Object.keys(amountsOf({})).map((name) => [name, z.number()])));

const usageQuery = z.strictObject({
  by: z
    .string()
    .default('client')
    .transform((list) => [...new Set(list.split(/[\s,]+/).filter(Boolean))])
    .pipe(z.array(z.enum(DIMENSIONS)))
    .describe(`What to group by, between commas: ${DIMENSIONS.join(', ')}.`),
  from: daySchema.optional().describe('The first UTC day. By default, the first of the month of `to`.'),
  to: daySchema.optional().describe('The last UTC day. By default, today.'),
  client: optionalText,
  model: optionalText,
  batch: optionalText,
  tag: optionalText,
  format: z.enum(['json', 'csv']).default('json'),
});

const usageSchema = z.object({
  by: z.array(z.enum(DIMENSIONS)),
  from: daySchema,
  to: daySchema,
  rows: z.array(amountsSchema.extend(Object.fromEntries(DIMENSIONS.map((name) => [name, z.string().nullish()])))),
  total: amountsSchema,
});

const decisionsQuery = z.strictObject({
  client: optionalText,
  requested: optionalText,
  route: optionalText,
  profile: optionalText,
  rule: optionalText,
  task: optionalText,
  difficulty: optionalText,
  batch: optionalText,
  tag: optionalText,
  status: z.coerce.number().int().optional(),
  errors: z.stringbool().optional().describe('`true` for only the requests that ended in an error.'),
  since: timeSchema.optional(),
  until: timeSchema.optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  cursor: z
    .string()
    .regex(/^\w+\.\d+$/, 'give the `next` of the page before')
    .optional(),
});

const decisionSchema = z.looseObject({
  time: z.iso.datetime(),
  id: z.string(),
  client: z.string(),
  requested: z.string(),
  route: z.string().optional(),
  status: z.int(),
  latency_ms: z.number(),
});

const counts = z.record(z.string(), z.int());
const statsSchema = z.object({
  requests: z.int(),
  by_client: counts,
  by_route: counts,
  errors: z.int(),
  unpriced: z.int(),
  regenerated: z.int(),
  spend: z.object({ today_usd: z.number(), month_usd: z.number() }),
  last: z.array(decisionSchema),
});

export const firstOfMonth = (day: string): string => `${day.slice(0, 7)}-01`;

function requestsBy(usage: Usage | undefined, dimension: 'client' | 'model'): Record<string, number> {
  const rows = usage?.rows.filter((row) => row[dimension] && row.requests > 0) ?? [];
  return Object.fromEntries(rows.map((row) => [row[dimension], row.requests]));
}

export function addRecordRoutes(api: SystemApi, { bookkeeper }: Control): void {
  api.route(
    {
      method: 'GET',
      path: '/usage',
      summary: 'Group requests, tokens and cost',
      query: usageQuery,
      answer: usageSchema,
    },
    async ({ query: { format, to = utcDay(Date.now()), from = firstOfMonth(to), ...query }, reply }) => {
      if (from > to) refuse(422, `The first day, ${from}, is after the last, ${to}.`);
      const result = await bookkeeper.books.call('usageText', { ...query, from, to }, format);
      if ('fault' in result) return refuse(422, result.fault);
      reply.type(format === 'csv' ? 'text/csv; charset=utf-8' : 'application/json');
      return result.text;
    },
  );

  api.route(
    {
      method: 'GET',
      path: '/decisions',
      summary: 'List decisions, newest first. A page may be short and yet have a `next`',
      query: decisionsQuery,
      answer: z.object({ decisions: z.array(decisionSchema), next: z.string().optional() }),
    },
    ({ query }) => bookkeeper.books.call('decisions', query, PAGE_PATIENCE_MS),
  );

  api.route(
    {
      method: 'GET',
      path: '/decisions/:id',
      summary: "Show one request's decision, waits and attempts",
      params: z.object({ id: z.string() }),
      answer: decisionSchema,
    },
    async ({ params: { id } }) => {
      const { decisions } = await bookkeeper.books.call('decisions', { id, limit: 1 }, Infinity);
      return (
        decisions[0] ?? refuse(404, 'No decision has that id. A request is on record once it has ended, for 30 days.')
      );
    },
  );

  api.route(
    { method: 'GET', path: '/router/stats', summary: 'Count the requests of the last 30 days', answer: statsSchema },
    async () => {
      const to = utcDay(Date.now());
      const from = utcDay(Date.now() - (STATS_DAYS - 1) * 86_400_000);
      const [[clients, routes, today, month], { decisions }] = await Promise.all([
        bookkeeper.books.call('usages', [
          { by: ['client'], from, to },
          { by: ['model'], from, to },
          { by: [], from: to, to },
          { by: [], from: firstOfMonth(to), to },
        ]),
        bookkeeper.books.call('decisions', { limit: STATS_LAST }, PAGE_PATIENCE_MS),
      ]);
      const { requests, errors, unpriced, regenerated } = clients?.total ?? {};
      return {
        requests,
        by_client: requestsBy(clients, 'client'),
        by_route: requestsBy(routes, 'model'),
        errors,
        unpriced,
        regenerated,
        spend: { today_usd: today?.total.cost_usd, month_usd: month?.total.cost_usd },
        last: decisions,
      };
    },
  );
}
