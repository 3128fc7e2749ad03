import { Command, Option } from 'commander';
import { usageCsv } from '../../../libs/accounts/csv.ts';
import type { Amounts, Usage } from '../../../libs/accounts/usage.ts';
import { withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags } from '../system/client.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { show, table } from '../system/output.ts';

type Flags = SystemFlags &
  Partial<Record<'by' | 'from' | 'to' | 'month' | 'client' | 'model' | 'batch' | 'tag', string>> & { csv?: boolean };

function daysOf(month: string): { from: string; to: string } {
  const [, year, number] = /^(\d{4})-(0[1-9]|1[0-2])$/.exec(month) ?? [];
  if (!year) throw new Error('Write --month as YYYY-MM.');
  return { from: `${month}-01`, to: `${month}-${new Date(Date.UTC(Number(year), Number(number), 0)).getUTCDate()}` };
}

const cells = (row: Amounts): string[] => [
  ...[row.requests, row.errors, row.prompt_tokens, row.completion_tokens].map(grouped),
  dollars(row.cost_usd),
];

function inWords({ by, from, to, rows, total }: Usage): string {
  const lines = rows.map((row) => [...by.map((dimension) => row[dimension] ?? undefined), ...cells(row)]);
  const sum = [...by.map((_, index) => (index === 0 ? 'total' : '')), ...cells(total)];
  return [
    `From ${from} to ${to}, UTC`,
    table(
      [...by.map((name) => name.toUpperCase()), 'REQUESTS', 'ERRORS', 'TOKENS IN', 'TOKENS OUT', 'COST'],
      by.length > 0 ? [...lines, sum] : [sum],
    ),
    by.includes('tag') && 'A request with several tags is in the row of each, and in the total once.',
    total.estimated_usd > 0 && `${dollars(total.estimated_usd)} of the cost is estimated.`,
    total.unpriced > 0 && `The cost leaves out ${grouped(total.unpriced)} of the requests, whose model has no price.`,
  ]
    .filter(Boolean)
    .join('\n');
}

async function usage(flags: Flags): Promise<void> {
  const { by, from, to, month, client, model, batch, tag } = flags;
  const period = month ? daysOf(month) : { from, to };
  const report = await new SystemClient(flags).get<Usage>('/usage', { by, ...period, client, model, batch, tag });
  if (flags.csv) process.stdout.write(usageCsv(report));
  else show(flags, report, inWords);
}

export function command(): Command {
  return withAnswerOptions(new Command('usage').description('group requests, tokens and cost'))
    .option('--by <list>', 'any of day,month,client,model,batch,tag (default: client)')
    .option('--from <day>', 'the first UTC day, as YYYY-MM-DD (default: the first of the month)')
    .option('--to <day>', 'the last UTC day (default: today)')
    .addOption(new Option('--month <month>', 'a whole month, as YYYY-MM').conflicts(['from', 'to']))
    .option('--client <name>', 'only this client')
    .option('--model <route>', 'only this route')
    .option('--batch <id>', 'only this batch')
    .option('--tag <tag>', 'only requests with this tag')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(usage);
}
