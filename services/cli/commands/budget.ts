import { Command } from 'commander';
import type { Budget } from '../../../libs/config/schemas/clients.ts';
import { budgetLimit } from '../manage/budget-limit.ts';
import { withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags } from '../system/client.ts';
import { limitText } from '../system/numbers.ts';
import { show } from '../system/output.ts';

async function budget(flags: SystemFlags & { dailyUsd?: number; monthlyUsd?: number }): Promise<void> {
  const client = new SystemClient(flags);
  const changes = flags.dailyUsd !== undefined || flags.monthlyUsd !== undefined;
  show(
    flags,
    changes
      ? await client.call<Budget>('PATCH', '/router/budget', {
          daily_usd: flags.dailyUsd,
          monthly_usd: flags.monthlyUsd,
        })
      : ((await client.get<{ budget?: Budget }>('/router')).budget ?? {}),
    ({ daily_usd, monthly_usd }) =>
      `The fleet's budget. Daily: ${limitText(daily_usd) ?? 'no limit'}. Monthly: ${limitText(monthly_usd) ?? 'no limit'}.`,
  );
}

export function command(): Command {
  return withAnswerOptions(new Command('budget').description("show or change the whole fleet's budget"))
    .option('--daily-usd <usd>', 'for a UTC day, or none', budgetLimit)
    .option('--monthly-usd <usd>', 'for a UTC month, or none', budgetLimit)
    .action(budget);
}
