import type { BatchView } from '../../routes/batches.ts';
import type { Status } from '../../routes/status.ts';
import { duration, percent, plural } from '../lib/format.ts';
import { link } from '../lib/place.ts';

const MAX_OF_A_KIND = 3;
const LONG_WAIT_MS = 60_000;
/** A budget stops paying before it is spent to the cent, because a call needs its worst case. */
const NEARLY_SPENT = 0.9;

export interface Trouble {
  tone: 'warn' | 'bad';
  text: string;
  remedy: string;
  href?: string;
}

function ofBudget(whose: string, { today_usd, daily_usd, month_usd, monthly_usd }: Status['spend']): Trouble[] {
  const [day, month] = [today_usd / (daily_usd ?? Infinity), month_usd / (monthly_usd ?? Infinity)];
  const share = Math.max(day, month);
  if (share < NEARLY_SPENT) return [];
  const text = `${whose} has spent ${percent(share)} of its ${day > month ? 'daily' : 'monthly'} budget.`;
  return [{ tone: 'warn', text, remedy: 'Change budgets', href: link('clients') }];
}

function ofLane({ name, executors, waiting, oldest_ms }: Status['lanes'][number]): Trouble[] {
  if (waiting === 0 || (executors > 0 && oldest_ms < LONG_WAIT_MS)) return [];
  const text = `${name} has ${plural(waiting, 'request')} waiting, the oldest for ${duration(oldest_ms)}.`;
  return executors === 0
    ? [{ tone: 'bad', text, remedy: 'Nothing serves it. Start its node, or give the provider a key.' }]
    : [{ tone: 'warn', text, remedy: 'Add a node, or give the profile a fallback.' }];
}

const ofNode = ({ name, down }: Status['nodes'][number]): Trouble[] =>
  down ? [{ tone: 'bad', text: `The node ${name} is down: ${down}.`, remedy: 'Check its model server.' }] : [];

function ofBatch({ id, client, paused }: BatchView): Trouble[] {
  if (!paused) return [];
  const text = `A batch of ${client} is paused. ${paused.message}`;
  return [{ tone: 'warn', text, remedy: 'Open it', href: link('batches', { id }) }];
}

function ofPauses(kind: 'client' | 'provider', { paused }: Status): Trouble[] {
  const text = (name: string): string => `The ${kind} ${name} is paused.`;
  return paused[kind].map((name) => ({ tone: 'warn', text: text(name), remedy: 'Resume it', href: link(`${kind}s`) }));
}

function ofConfig({ config: { error } }: Status): Trouble[] {
  const remedy = 'Correct the file; until then the last good configuration stays in force.';
  return error ? [{ tone: 'bad', text: `The configuration is refused. ${error}.`, remedy }] : [];
}

/** What is stuck or about to be, the worst first. */
export function troublesOf(status: Status, batches: readonly BatchView[]): Trouble[] {
  return [
    ofConfig(status),
    status.nodes.flatMap(ofNode),
    status.lanes.flatMap(ofLane),
    ofBudget('The fleet', status.spend),
    status.clients.flatMap((client) => ofBudget(`The client ${client.name}`, client)),
    batches.flatMap(ofBatch),
    ofPauses('provider', status),
    ofPauses('client', status),
  ].flatMap((kind) => kind.slice(0, MAX_OF_A_KIND));
}
