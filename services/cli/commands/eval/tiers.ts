import { Command, Option } from 'commander';
import { packagePath } from '../../../../libs/common/package-path.ts';
import { Decider, specFilesOf } from '../../tiers/decider.ts';
import { accuracyReport, readResults, runSet, scoreSplits } from '../../tiers/eval-accuracy.ts';
import { affinityReport, cacheReport } from '../../tiers/eval-cache.ts';
import { addKnobFlags, addSpecFlags, type KnobFlags, type SpecFlags, withUsageStatus } from '../../tiers/flags.ts';
import { formatReport, type Report } from '../../tiers/report.ts';

/** Just above the confidence of a task that no rule matches. */
const LIVE_THRESHOLD = 75;

interface Flags extends SpecFlags {
  set?: string;
  cacheSet?: string;
  routeArgs?: string;
  cache?: boolean;
  calibrate?: string;
  live?: boolean;
  results?: string;
  misses?: boolean;
  json?: boolean;
}

const shippedSet = (name: string): string => packagePath('libs', 'cascade', 'sets', name);

function knobsOf({ routeArgs = '', config, spec, local }: Flags): KnobFlags {
  const words = routeArgs.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const args = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  const parser = addKnobFlags(new Command('--route-args')).exitOverride(() => process.exit(2));
  const knobs = parser.parse(args, { from: 'user' }).opts<KnobFlags>();
  return { config, local, ...knobs, spec: parser.getOptionValueSource('spec') === 'cli' ? knobs.spec : spec };
}

/** Scores the set without the judge and with it, to show what its calls buy. */
async function liveReport(decider: Decider, set: string, showMisses: boolean): Promise<Report> {
  const { layers = [], escalateBelow } = decider.options;
  const threshold = escalateBelow ?? (decider.router.spec.escalation.threshold || LIVE_THRESHOLD);
  const paid = layers.includes('fallback') ? 'fallback' : 'judge';
  const without = await runSet(decider, set, { escalateBelow: threshold, answers: { [paid]: null } });
  const report = accuracyReport(decider, await runSet(decider, set, { escalateBelow: threshold }), showMisses);
  for (const [split, score] of Object.entries(scoreSplits(decider, without))) report.rows[`${split}, unjudged`] = score;
  report.notes.push(`The ${paid} was asked about ${decider.asked[paid]} of ${without.length} tasks.`);
  return report;
}

async function measure(decider: Decider, flags: Flags): Promise<Report> {
  const { set = shippedSet('evalset.tsv'), misses = false } = flags;
  if (flags.calibrate) return affinityReport(flags.calibrate);
  if (flags.results) return accuracyReport(decider, readResults(decider, flags.results), misses);
  if (flags.live) return liveReport(decider, set, misses);
  // Only a live run spends tokens.
  decider.options.answers = { judge: null };
  if (flags.cache || flags.cacheSet) return cacheReport(decider, flags.cacheSet ?? shippedSet('cache-evalset.tsv'));
  return accuracyReport(decider, await runSet(decider, set), misses);
}

async function evaluate(flags: Flags): Promise<void> {
  const knobs = knobsOf(flags);
  const files = await specFilesOf(knobs);
  const decider = new Decider(files, {
    ...knobs,
    judge: knobs.judge || (flags.live && !files.spec.escalation.fallback),
  });
  const report = await measure(decider, flags).finally(() => decider.close());
  for (const [layer, times] of Object.entries(decider.failed)) {
    if (times > 0) report.gates.push({ name: `the ${layer} works (it failed on ${times} tasks)`, passed: false });
  }
  console.log(formatReport(report, flags.json === true));
  if (report.gates.some(({ passed }) => !passed)) process.exitCode = 1;
}

export function command(): Command {
  const modes = [
    new Option('--cache', 'score the cache stage'),
    new Option('--calibrate <file>', 'sum up a cache log'),
    new Option('--live', 'ask the judge too, which spends tokens, and compare'),
    new Option('--results <file>', "score another implementation's rows of split, expected and picked tier"),
  ];
  const command = addSpecFlags(new Command('tiers'))
    .description('score the tier router on labelled tasks')
    .option('--set <file>', 'the evalset (default: the shipped one)')
    .option('--cache-set <file>', 'the cases for --cache (default: the shipped ones)')
    .option('--route-args <flags>', 'flags of turnout route, such as "--bias cheap --ceiling sonnet"')
    .option('--misses', 'list the tasks that got another tier')
    .option('--json', 'print JSON');
  for (const mode of modes)
    command.addOption(mode.conflicts(modes.flatMap((other) => (other === mode ? [] : other.name()))));
  return withUsageStatus(command, evaluate);
}
