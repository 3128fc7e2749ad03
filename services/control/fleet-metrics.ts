import { warner } from '../../libs/telemetry/log.ts';
import type { Control } from './control.ts';
import { type Accounted, accounted } from './routes/status.ts';

const LEAST_AGE_MS = 1000;

type Spend = Accounted['spend'];

function perPeriod<L>(labels: L, day?: number, month?: number): (readonly [L & { period: string }, number])[] {
  return Object.entries({ day, month }).flatMap(([period, value]) =>
    value === undefined ? [] : [[{ ...labels, period }, value] as const],
  );
}

/** A scrape gets the last reading and starts the next, so it never waits for the disk, and no scrape means no work. */
function lastReading(control: Control): () => Accounted | undefined {
  const warn = warner(control.log, 'cannot read the accounts for the metrics');
  let reading: Accounted | undefined;
  let dueAt = 0;
  const refresh = async (): Promise<void> => {
    const config = control.fleet.link.config.current;
    dueAt = Infinity;
    reading = config && (await accounted(control, config).catch((error) => void warn(error)));
    dueAt = Date.now() + LEAST_AGE_MS;
  };
  return () => {
    if (Date.now() >= dueAt) void refresh();
    return reading;
  };
}

/** Unlike a process's counters, these come from the accounts, so they outlast restarts and match `turnout usage`. */
export function showAccounts(control: Control): void {
  const { metrics } = control;
  const read = lastReading(control);
  const spendGauges = (name: string, help: string, day: keyof Spend, month: keyof Spend): void => {
    metrics.gauge(`total_${name}`, `${help}, of all clients together.`, ['period'], () => {
      const spend = read()?.spend;
      return perPeriod({}, spend?.[day], spend?.[month]);
    });
    metrics.gauge(`client_${name}`, `${help}, of one client.`, ['client', 'period'], () =>
      (read()?.clients ?? []).flatMap((client) => perPeriod({ client: client.name }, client[day], client[month])),
    );
  };
  spendGauges('spent_usd', 'Spend in this UTC day or month', 'today_usd', 'month_usd');
  spendGauges('budget_usd', 'The daily or monthly budget', 'daily_usd', 'monthly_usd');
  metrics.gauge('saving_usd', 'Estimated saving against the strongest provider route.', ['period'], () =>
    perPeriod({}, read()?.today.saving_usd, read()?.month.saving_usd),
  );
}

export function showNodes({ metrics, fleet }: Control): void {
  const nodes = () => fleet.link.presence.adverts().flatMap(({ node }) => node ?? []);
  metrics.gauge('node_up', "1 while a node's server answers, 0 while only its executor does.", ['node'], () =>
    nodes().map(({ name, down }) => [{ node: name }, Number(!down)]),
  );
  metrics.gauge('node_model_loaded', '1 while a node has the model in memory.', ['node', 'model'], () =>
    nodes().flatMap(({ name, down, models }) =>
      models.map(({ id, loaded }) => [{ node: name, model: id }, Number(loaded && !down)] as const),
    ),
  );
}
