import { Command, InvalidArgumentError } from 'commander';
import type { ReplayReport } from '../../../libs/calibration/replay.ts';
import { replayLog } from '../../../libs/calibration/replay-log.ts';
import { readSettings } from '../../../libs/config/settings.ts';
import { readConfig } from '../offline.ts';
import { dollars, grouped, percent } from '../system/numbers.ts';
import { facts, show, table } from '../system/output.ts';

interface Flags {
  config: string;
  data?: string;
  since?: string;
  json?: boolean;
}

function time(text: string): string {
  if (/^\d{4}-\d\d-\d\d(T.+)?$/.test(text) && !Number.isNaN(Date.parse(text))) {
    // JavaScript takes a time without a zone for local time.
    return text.replace(/T[\d:.]+$/, '$&Z');
  }
  throw new InvalidArgumentError('Write a day as YYYY-MM-DD, or a time as 2027-01-31T08:00:00Z.');
}

function inWords(report: ReplayReport): string {
  const { requests, changed, before_usd, after_usd, changes, unsure, unpriced } = report;
  const rows = changes.map((change) => [
    ...[change.from, change.to, change.reason, grouped(change.requests)],
    ...[change.before_usd, change.after_usd].map(dollars),
  ]);
  return [
    facts([
      ['Requests', `${grouped(requests)}, of which ${grouped(changed)} would take another route`],
      [
        'Local first',
        `${percent(report.before_local_share)} of them as logged, ${percent(report.after_local_share)} with this configuration`,
      ],
      ['Spend', `${dollars(before_usd)} as logged, ${dollars(after_usd)} with this configuration`],
      ['Unsure', unsure && `${grouped(unsure)}: the log lacks a label, a tier or a forecast that their profile tests`],
      ['Unpriced', unpriced && `${grouped(unpriced)}: their model has no price, so the spend leaves them out`],
    ]),
    ...(rows.length > 0 ? [table(['FROM', 'TO', 'WHY', 'REQUESTS', 'BEFORE', 'AFTER'], rows)] : []),
  ].join('\n\n');
}

async function replay(flags: Flags): Promise<void> {
  const settings = readSettings(flags, process.env);
  const report = await replayLog(settings.dataDir, await readConfig(settings, flags), flags);
  if (report.requests === 0) {
    const when = flags.since ? ` since ${flags.since}` : '';
    throw new Error(
      `The decision log in ${settings.dataDir} has no routed request${when}. Name the data folder with --data.`,
    );
  }
  show(flags, report, inWords);
}

export function command(): Command {
  return new Command('replay')
    .description('run the decision log against another configuration, and show what would change')
    .requiredOption('--config <dir>', 'the configuration to try')
    .option('--data <dir>', 'the data folder, which holds the decision log')
    .option('--since <time>', 'only requests from this UTC day or time on', time)
    .option('--json', 'print JSON')
    .action(replay);
}
