import { Command } from 'commander';
import type { TuningKind } from '../../../libs/fleet/node-errands.ts';
import type { Speed, Trial, TuningView } from '../../../libs/llama/views.ts';
import { printable, show } from '../system/output.ts';
import { callNode, follow, modelPath, type NodeFlags, withNodeOptions } from './node-client.ts';

interface TuningFlags extends NodeFlags {
  profile?: string;
  promptTokens?: number;
  outputTokens?: number;
  runs?: number;
  advisor?: string;
  dryRun?: boolean;
}

const speed = ({ mean, deviation }: Speed): string => `${mean.toFixed(1)} ± ${deviation.toFixed(1)}`;

function trialInWords({ stage, backend, change, context, measured, error, kept }: Trial): string {
  const result = measured
    ? `${speed(measured.score)} tokens/s (prompt ${speed(measured.prompt)}, output ${speed(measured.output)})`
    : `failed: ${error?.split('\n', 1)[0]}`;
  return `${stage}: ${backend}, context ${context ?? 'default'}, ${JSON.stringify(change)}\n  ${result}${kept ? ', better' : ''}`;
}

function verdict({ best, advice }: TuningView, applied: boolean): string {
  const outcome = best
    ? `${applied ? 'Kept' : 'Found'} ${JSON.stringify(best.change)} on ${best.backend}: ${Math.round(100 * best.gain)}% faster.`
    : 'No change beats the noise, so the settings stay.';
  if (!advice) return outcome;
  return `${advice.error ? `The advisor gave nothing. ${advice.error}` : `The advisor cost $${advice.cost_usd}.`}\n${outcome}`;
}

async function run(kind: TuningKind, id: string, flags: TuningFlags): Promise<void> {
  const { profile, runs, advisor, promptTokens: prompt_tokens, outputTokens: output_tokens } = flags;
  const path = `${modelPath(id)}/${kind}`;
  const { workload } = await callNode<TuningView>(flags, 'POST', path, {
    profile,
    runs,
    advisor,
    prompt_tokens,
    output_tokens,
  });
  process.once('SIGINT', () => callNode(flags, 'DELETE', path).catch(() => process.exit(1)));
  console.error(
    `Measuring while the node is idle: ${workload.prompt_tokens} tokens in, ${workload.output_tokens} out.`,
  );
  let shown = 0;
  const job = await follow(
    () => callNode<TuningView>(flags, 'GET', path),
    ({ state, trials }) => {
      // A job that failed ends with its trial's error.
      for (const trial of flags.json || state === 'failed' ? [] : trials.slice(shown))
        console.log(printable(trialInWords(trial)));
      shown = trials.length;
      return state !== 'waiting' && state !== 'running';
    },
  );
  if (job.state !== 'done') throw new Error(printable(job.error ?? 'The measurement was cancelled.'));
  if (job.best && !flags.dryRun) await callNode(flags, 'POST', `${path}/apply`);
  if (kind === 'optimize' || flags.json) show(flags, job, () => verdict(job, !flags.dryRun));
}

function tuningCommand(kind: TuningKind): Command {
  return withNodeOptions(new Command(kind))
    .argument('<id>')
    .option('--profile <name>', 'single, or throughput for eight requests at once (default: single)')
    .option('--prompt-tokens <count>', 'the length of each prompt (default: 2048)', Number)
    .option('--output-tokens <count>', 'the length of each answer (default: 128)', Number)
    .option('--runs <count>', 'timed runs for each setting (default: 5)', Number)
    .action((id: string, flags: TuningFlags) => run(kind, id, flags));
}

export function tuningCommands(): Command[] {
  return [
    tuningCommand('benchmark').description("measure a model's speed"),
    tuningCommand('optimize')
      .description('try other settings, and keep those that are clearly faster')
      .option('--advisor <route>', 'a model that suggests further settings to measure')
      .option('--dry-run', 'change no settings'),
  ];
}
