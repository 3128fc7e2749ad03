import { z } from 'zod';
import { latencyOf, localShare, savingUsd, without } from '../../../libs/accounts/overview.ts';
import type { Usage } from '../../../libs/accounts/usage.ts';
import type { Config } from '../../../libs/config/config.ts';
import { own } from '../../../libs/config/own.ts';
import { fleetLoad } from '../../../libs/fleet/desk.ts';
import { utcDay } from '../../../libs/pricing/meters.ts';
import { strongestRoute } from '../../../libs/pricing/strongest.ts';
import { pausesSchema } from '../../../libs/records/pause-file.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';
import { firstOfMonth } from './records.ts';

const LATENCY = { decisions: 1000, withinMs: 900_000, patienceMs: 200 };
const MAX_CLIENTS = 100;

const spendSchema = z.object({
  today_usd: z.number(),
  month_usd: z.number(),
  daily_usd: z.number().optional().describe('The budget.'),
  monthly_usd: z.number().optional(),
});

const periodSchema = z.object({
  requests: z.int(),
  errors: z.int(),
  cache_hits: z.int(),
  local_share: z.number().optional().describe('Of the requests that were answered, from 0 to 1.'),
  saving_usd: z.number().optional().describe('An estimate, against `saving_against`.'),
});

const statusSchema = z.object({
  processes: z.int(),
  roles: z.array(z.string()),
  config: z.object({ version: z.string(), error: z.string().optional() }),
  paused: pausesSchema,
  nodes: z.array(
    z.object({
      name: z.string(),
      down: z.string().optional(),
      paused: z.boolean(),
      running: z.int(),
      models: z.array(z.object({ id: z.string(), loaded: z.boolean(), slots: z.int() })),
    }),
  ),
  lanes: z.array(
    z.object({
      name: z.string(),
      slots: z.int(),
      executors: z.int(),
      running: z.int(),
      waiting: z.int(),
      oldest_ms: z.number().describe('How long the oldest has waited.'),
    }),
  ),
  spend: spendSchema,
  clients: z.array(spendSchema.extend({ name: z.string() })).describe(`The ${MAX_CLIENTS} that have spent most.`),
  today: periodSchema,
  month: periodSchema,
  saving_against: z.string().optional().describe('The strongest provider route.'),
  latency: z
    .object({ requests: z.int(), p50_ms: z.number(), p95_ms: z.number() })
    .optional()
    .describe('Of the answered live requests among the last 1,000 of the last 15 minutes.'),
});

export type Status = z.output<typeof statusSchema>;

function clientSpend(config: Config, today: Usage, month: Usage): Status['clients'] {
  const spentBy = ({ rows }: Usage): Map<unknown, number> => new Map(rows.map((row) => [row.client, row.cost_usd]));
  const [inDay, inMonth] = [spentBy(today), spentBy(month)];
  const internal = month.rows.flatMap(({ client }) =>
    client?.startsWith('@') ? { name: client, budget: undefined } : [],
  );
  return [...config.clients, ...internal]
    .filter(({ name, budget }) => budget || inMonth.has(name))
    .map(({ name, budget }) => ({
      name,
      today_usd: inDay.get(name) ?? 0,
      month_usd: inMonth.get(name) ?? 0,
      daily_usd: budget?.daily_usd,
      monthly_usd: budget?.monthly_usd,
    }))
    .sort((a, b) => b.month_usd - a.month_usd)
    .slice(0, MAX_CLIENTS);
}

export type Accounted = Pick<Status, 'spend' | 'clients' | 'today' | 'month' | 'saving_against' | 'latency'>;

export async function accounted({ bookkeeper: { books } }: Control, config: Config): Promise<Accounted> {
  const to = utcDay(Date.now());
  const since = new Date(Date.now() - LATENCY.withinMs).toISOString();
  const views = [{ by: ['model'] }, { by: ['client'] }, { by: ['model'], client: '@calibration' }] as const;
  const queries = views.flatMap((view) => [to, firstOfMonth(to)].map((from) => ({ ...view, from, to })));
  const [reports, { decisions }] = await Promise.all([
    books.call('usages', queries),
    books.call('decisions', { limit: LATENCY.decisions }, LATENCY.patienceMs),
  ]);
  const [today, month, clientsToday, clientsMonth, ownToday, ownMonth] = reports as [
    Usage,
    Usage,
    Usage,
    Usage,
    Usage,
    Usage,
  ];
  const strongest = strongestRoute(config);
  // Calibration's calls answer no client, so they are in no share and save nothing. What they cost still counts.
  const period = ({ rows, total: { requests, errors, cache_hits } }: Usage, calibration: Usage): Status['today'] => ({
    requests,
    errors,
    cache_hits,
    local_share: localShare(without(rows, calibration.rows)),
    saving_usd: strongest && savingUsd(without(rows, calibration.rows), strongest.price) - calibration.total.cost_usd,
  });
  return {
    spend: { today_usd: today.total.cost_usd, month_usd: month.total.cost_usd, ...config.budget },
    clients: clientSpend(config, clientsToday, clientsMonth),
    today: period(today, ownToday),
    month: period(month, ownMonth),
    saving_against: strongest?.route,
    latency: latencyOf(decisions.filter(({ time }) => time >= since)),
  };
}

export function addStatusRoute(api: SystemApi, control: Control): void {
  const { config: published, presence } = control.fleet.link;
  api.route(
    { method: 'GET', path: '/status', summary: 'Show the fleet, its spend and its speed', answer: statusSchema },
    async (): Promise<Status> => {
      const config = published.required;
      const { processes, roles, lanes } = presence.census;
      const paused = pausesSchema.parse(config.paused ?? {});
      const nodes = presence.adverts().flatMap(({ node }) => node ?? []);
      const [load, accounts] = await Promise.all([fleetLoad(control.fleet), accounted(control, config)]);
      // A lane that nobody serves still shows while work waits for it.
      const laneNames = new Set([
        ...lanes.keys(),
        ...Object.entries(load?.lanes ?? {}).flatMap(([name, { waiting }]) => (waiting > 0 ? name : [])),
      ]);
      return {
        processes,
        roles: [...roles],
        config: { version: published.version, error: control.watcher.fault },
        paused,
        nodes: nodes.map(({ name, queue, down, models }) => ({
          name,
          down,
          paused: paused.node.includes(name),
          running: load?.nodes[queue] ?? 0,
          models: models.map(({ id, loaded, slots }) => ({ id, loaded, slots })),
        })),
        lanes: [...laneNames].map((name) => {
          const { slots = 0, executors = 0 } = lanes.get(name) ?? {};
          const { running = 0, waiting = 0, oldestMs = 0 } = own(load?.lanes, name) ?? {};
          return { name, slots, executors, running, waiting, oldest_ms: oldestMs };
        }),
        ...accounts,
      };
    },
  );
}
