import type { Status } from '../../control/routes/status.ts';
import { dollars, grouped, limitText } from '../system/numbers.ts';
import { type Cell, facts, table } from '../system/output.ts';

const SHOWN_CLIENTS = 10;

const against = (usd: number, budget: number | undefined): string =>
  `${dollars(usd)}${budget ? ` of ${dollars(budget)}` : ''}`;

const tableIfAny = (heading: readonly string[], rows: readonly Cell[][]): string[] =>
  rows.length > 0 ? [table(heading, rows)] : [];

function summary({ processes, roles, config, paused, spend, today, month, saving_against, latency }: Status): string {
  const local = today.local_share === undefined ? '' : `, ${Math.round(today.local_share * 100)}% local`;
  return facts([
    ['Fleet', `${processes} ${processes === 1 ? 'process' : 'processes'}: ${roles.join(', ')}`],
    ['Bad files', config.error],
    [
      'Paused',
      Object.entries(paused)
        .flatMap(([kind, names]) => names.map((name) => `${kind} ${name}`))
        .join(', '),
    ],
    ['Requests', `${grouped(today.requests)} today, ${grouped(today.errors)} failed${local}`],
    ['Latency', latency && `median ${grouped(latency.p50_ms)} ms, 95th percentile ${grouped(latency.p95_ms)} ms`],
    [
      'Spend',
      `${against(spend.today_usd, spend.daily_usd)} today, ${against(spend.month_usd, spend.monthly_usd)} this month`,
    ],
    [
      'Saving',
      saving_against && `an estimated ${dollars(month.saving_usd ?? 0)} this month, against ${saving_against}`,
    ],
  ]);
}

export function statusView(status: Status): string {
  const nodes = status.nodes.map(({ name, down, paused, running, models }) => [
    name,
    paused ? 'paused' : down ? `down: ${down}` : 'up',
    running,
    models.flatMap(({ id, loaded }) => (loaded ? id : [])).join() || undefined,
  ]);
  const lanes = status.lanes.map(({ name, slots, running, waiting, oldest_ms }) => [
    name,
    slots,
    running,
    waiting,
    Math.round(oldest_ms / 1000),
  ]);
  const clients = status.clients
    .slice(0, SHOWN_CLIENTS)
    .map(({ name, today_usd, daily_usd, month_usd, monthly_usd }) => [
      name,
      dollars(today_usd),
      limitText(daily_usd),
      dollars(month_usd),
      limitText(monthly_usd),
    ]);
  return [
    summary(status),
    ...tableIfAny(['NODE', 'STATE', 'RUNNING', 'LOADED'], nodes),
    ...tableIfAny(['LANE', 'SLOTS', 'RUNNING', 'WAITING', 'OLDEST S'], lanes),
    ...tableIfAny(['CLIENT', 'TODAY', 'BUDGET', 'MONTH', 'BUDGET'], clients),
  ].join('\n\n');
}
