import { Command } from 'commander';
import type { Evidence } from '../../../libs/calibration/cells.ts';
import type { Dial } from '../../../libs/calibration/dials.ts';
import type { Proposal } from '../../../libs/calibration/proposals.ts';
import type { Status, Summary } from '../../../libs/calibration/summary.ts';
import { withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags } from '../system/client.ts';
import { dollars, percent } from '../system/numbers.ts';
import { facts, show, table } from '../system/output.ts';

const PATH = '/router/calibration';
const CURVE_STEPS = 10;

interface Report extends Pick<Summary, 'samples' | 'pending' | 'judged' | 'failed' | 'cells'> {
  status: Status;
  spent_today_usd: number;
  daily_usd: number;
  judge?: string;
  proposals: Proposal[];
  dials: Dial[];
}

const EVIDENCE = ['OUTCOMES', 'LOCAL AS GOOD', '95% INTERVAL'];
const evidence = ({ comparisons, local_ok_rate, interval }: Evidence): (string | number)[] => [
  comparisons,
  percent(local_ok_rate),
  interval.map(percent).join(' to '),
];
const amount = (usd: number | undefined): string | undefined =>
  usd === undefined ? undefined : dollars(Number(usd.toFixed(2)));

function dialInWords({ profile, local_model, outcomes, quality, chosen, curve }: Dial): string {
  const step = (at: number): number => Math.floor((curve[at]?.provider_share ?? -1) * CURVE_STEPS);
  const rows = curve
    .filter((_, at) => step(at) > step(at - 1))
    .map((point) => [percent(point.provider_share), percent(point.quality), amount(point.monthly_usd)]);
  const setting = chosen ? ` quality: ${quality} sends ${percent(chosen.provider_share)} to the provider.` : '';
  return `Profile ${profile}, from ${outcomes} outcomes of ${local_model}.${setting}\n${table(['PROVIDER SHARE', 'QUALITY', 'A MONTH'], rows)}`;
}

function inWords(report: Report): string {
  const { samples, pending, judged, failed, status, cells, proposals, dials } = report;
  const cellRows = cells.map((cell) => [cell.local_model, cell.task, cell.difficulty, ...evidence(cell)]);
  const proposalRows = proposals.map((one) => [
    ...[one.id, one.profile, `${one.task} ${one.difficulty}`, one.current, one.route],
    ...evidence(one),
    amount(one.monthly_saving_usd),
  ]);
  return [
    facts([
      ['State', status.reason ? `${status.state}: ${status.reason}` : status.state],
      ['Samples', `${samples}: ${judged} judged, ${pending} pending, ${failed} failed`],
      ['Spent today', `${dollars(report.spent_today_usd)} of ${dollars(report.daily_usd)}`],
      ['Judge', report.judge],
    ]),
    cells.length > 0 && table(['MODEL', 'TASK', 'DIFFICULTY', ...EVIDENCE], cellRows),
    proposals.length > 0 &&
      table(['PROPOSAL', 'PROFILE', 'LABELS', 'FROM', 'TO', ...EVIDENCE, 'SAVES A MONTH'], proposalRows),
    ...dials.map(dialInWords),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function command(): Command {
  const report = withAnswerOptions(
    new Command('show').description('show the results, the proposals and the dial'),
  ).action(async (flags: SystemFlags) => show(flags, await new SystemClient(flags).get<Report>(PATH), inWords));
  const apply = withAnswerOptions(new Command('apply').description("write a proposal's rule into its profile"))
    .argument('<id>', 'the proposal')
    .action(async (id: string, flags: SystemFlags) => {
      const applied = await new SystemClient(flags).call<Proposal>('POST', `${PATH}/apply`, { id });
      show(
        flags,
        applied,
        ({ profile, rule }) => `The profile ${profile} now has the rule "${rule.name}", to ${rule.route}.`,
      );
    });
  return new Command('calibration')
    .description('show what calibration has found, and apply its proposals')
    .addCommand(report, { isDefault: true })
    .addCommand(apply);
}
