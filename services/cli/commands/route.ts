import { Command, Option } from 'commander';
import { appendLogRow, readText } from '../../../libs/cascade/files.ts';
import { judgedLabel } from '../../../libs/routing/tiers/cascade.ts';
import { toCell } from '../../../libs/routing/tiers/labelled.ts';
import { adviseTtl } from '../../../libs/routing/tiers/ttl.ts';
import type { RouteOptions, TierDecision } from '../../../libs/routing/tiers/types.ts';
import { Decider, specFilesOf } from '../tiers/decider.ts';
import { addKnobFlags, type KnobFlags, withUsageStatus } from '../tiers/flags.ts';

interface Flags extends KnobFlags {
  json?: boolean;
  score?: boolean;
  domain?: boolean;
  explain?: boolean;
  ttl?: boolean;
  log?: string;
}

function print({ tier, confidence, model, cost, ttl, reason, domain }: TierDecision, flags: Flags): void {
  if (flags.explain) console.error(`${tier} (${reason})`);
  if (flags.json) console.log(JSON.stringify({ tier, confidence, model, cost, ttl, reason, domain }));
  else if (flags.score) console.log(`${tier}\t${confidence}`);
  else console.log(flags.domain ? `${tier}\t${domain ?? ''}` : tier);
}

function logRow(decision: TierDecision, task: string): (string | number)[] {
  const label = judgedLabel(decision);
  return [decision.tier, decision.confidence, toCell(task), ...(label ? [label.source, label.tier] : [])];
}

/** Only a move by the cache stage that lasts to the end counts as affinity. */
function cacheLogRow({ tier, steps }: TierDecision, { warm }: RouteOptions): (string | number)[] {
  const before = steps.findLast(({ stage }) => ['rules', 'classifier', 'judge', 'length', 'bias'].includes(stage));
  const rode = steps.some((step) => step.stage === 'cache' && step.tier === tier);
  return [before?.tier ?? tier, tier, toCell(Object.values(warm ?? []).join(',')), Number(rode)];
}

async function route(words: string[], flags: Flags): Promise<void> {
  const decider = new Decider(await specFilesOf(flags), flags);
  const { options } = decider;
  if (flags.ttl) return console.log(adviseTtl(options.reuses ?? 1, options.gapMinutes ?? 0));
  const task = words.join(' ') === '-' ? readText('-') : words.join(' ');
  if (task.trim() === '') throw new Error('Give a task, such as: turnout route "fix a typo in the README"');

  const decision = await decider.decide(task).finally(() => decider.close());
  const cacheLog = process.env.COMPASS_ROUTE_CACHELOG;
  if (flags.log) await appendLogRow(flags.log, logRow(decision, task));
  if (cacheLog) await appendLogRow(cacheLog, cacheLogRow(decision, options));
  print(decision, flags);
}

export function command(): Command {
  const command = addKnobFlags(new Command('route'))
    .description('pick the cheapest tier that can do a task well')
    .argument('[task...]', 'the task, or - for standard input')
    .option('--json', 'print the whole decision')
    .option('--score', 'print the tier and the confidence')
    .option('--domain', 'print the tier and the domain')
    .option('--explain', 'give the reason on standard error')
    .option('--ttl', 'print the advised lifetime of the prompt cache; takes no task')
    .option('--log <file>', "append the decision, with the task's text")
    .addOption(new Option('--engine <name>', "for compass's scripts; there is one engine").choices(['advanced']));
  return withUsageStatus(command, route);
}
