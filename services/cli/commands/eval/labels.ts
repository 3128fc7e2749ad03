import { Command } from 'commander';
import { priceOf } from '../../../../libs/calibration/routes.ts';
import { TierClassifier } from '../../../../libs/cascade/tier-classifier.ts';
import { type Classification, DIFFICULTIES, type Labels, TASKS } from '../../../../libs/classify/labels.ts';
import type { Config } from '../../../../libs/config/config.ts';
import { readSettings } from '../../../../libs/config/settings.ts';
import { tierConfigOf, usesTiers } from '../../../../libs/config/tier-routes.ts';
import { cost } from '../../../../libs/pricing/cost.ts';
import { toUsd } from '../../../../libs/pricing/money.ts';
import { assumedFleet, dryRun } from '../../../../libs/routing/dry-run.ts';
import type { TierDecision } from '../../../../libs/routing/tiers/types.ts';
import { readConfig, readRows, tierOf, withClassifier } from '../../offline.ts';
import { dollars, grouped, percent } from '../../system/numbers.ts';
import { facts, show, table } from '../../system/output.ts';

const DEFAULT_OUTPUT_TOKENS = 500;
const LABELS = { task: TASKS, difficulty: DIFFICULTIES } as const;

interface Flags {
  config?: string;
  json?: boolean;
}

interface Row extends Partial<Record<keyof Labels, string>> {
  text: string;
  outputTokens: number;
}

type Result = Row & { got: Classification; tier?: TierDecision };

interface Agreement {
  rows: number;
  accuracy: number;
  /** Counts by the right label, then by the one that was given. */
  confusion: Record<string, Record<string, number>>;
}

interface Evaluation extends Partial<Record<keyof Labels, Agreement>> {
  rows: number;
  latency_ms: { p50: number; p95: number };
  profiles: { profile: string; local_share: number; cost_usd: number; unpriced: number }[];
}

function readRow(text: string, fields: Record<string, unknown>): Row {
  const label = (name: keyof Labels): string | undefined => {
    const known = LABELS[name].find((one) => one === fields[name]);
    if (!known && fields[name]) throw new Error(`"${name}" must be one of ${LABELS[name].join(', ')}`);
    return known;
  };
  const outputTokens = fields.output_tokens ?? DEFAULT_OUTPUT_TOKENS;
  if (typeof outputTokens !== 'number' || outputTokens < 0)
    throw new Error('"output_tokens" must be a number of tokens');
  return { text, task: label('task'), difficulty: label('difficulty'), outputTokens };
}

function agreement(results: readonly Result[], name: keyof Labels): Agreement | undefined {
  const labelled = results.filter((result) => result[name]);
  if (labelled.length === 0) return undefined;
  const count = (right: string, given: string): number =>
    labelled.filter((result) => result[name] === right && result.got[name] === given).length;
  const countsOf = (right: string): Record<string, number> =>
    Object.fromEntries([...LABELS[name], 'unknown'].map((given) => [given, count(right, given)]));
  return {
    rows: labelled.length,
    accuracy: labelled.filter((result) => result[name] === result.got[name]).length / labelled.length,
    confusion: Object.fromEntries(LABELS[name].map((right) => [right, countsOf(right)])),
  };
}

function routing(profile: string, results: readonly Result[], config: Config): Evaluation['profiles'][number] {
  const fleet = assumedFleet(config);
  const sum = { local: 0, nanos: 0, unpriced: 0 };
  for (const { text, got, tier, outputTokens: output } of results) {
    const input = Math.ceil(Buffer.byteLength(text) / 3);
    const [route] = dryRun(config, fleet, { profile, labels: got, tier, promptTokens: input }).plan.routes;
    const price = route?.provider && priceOf(route.id, config);
    if (price)
      sum.nanos += cost(price, { input, output, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, estimated: true });
    else if (route) sum[route.provider ? 'unpriced' : 'local']++;
  }
  return { profile, local_share: sum.local / results.length, cost_usd: toUsd(sum.nanos), unpriced: sum.unpriced };
}

function inWords({ rows, task, difficulty, latency_ms: { p50, p95 }, profiles }: Evaluation): string {
  const right = (found?: Agreement): string | undefined =>
    found && `${percent(found.accuracy)} of ${grouped(found.rows)}`;
  const confusion = (name: string, found?: Agreement): string[] => {
    const lines = Object.entries(found?.confusion ?? {});
    const given = Object.keys(lines[0]?.[1] ?? {});
    return found
      ? [
          table(
            [`${name} \\ LABELLED`, ...given],
            lines.map(([label, counts]) => [label, ...Object.values(counts)]),
          ),
        ]
      : [];
  };
  const routed = profiles.map((one) => [one.profile, percent(one.local_share), dollars(one.cost_usd), one.unpriced]);
  return [
    facts([
      ['Texts', grouped(rows)],
      ['Task right', right(task)],
      ['Difficulty right', right(difficulty)],
      ['Latency', `p50 ${p50.toFixed(2)} ms, p95 ${p95.toFixed(2)} ms`],
    ]),
    ...confusion('TASK', task),
    ...confusion('DIFFICULTY', difficulty),
    ...(routed.length > 0 ? [table(['PROFILE', 'LOCAL SHARE', 'ESTIMATED COST', 'UNPRICED'], routed)] : []),
  ].join('\n\n');
}

async function run(file: string, flags: Flags): Promise<void> {
  const rows = await readRows(file, readRow);
  const settings = readSettings(flags, process.env);
  const config = await readConfig(settings, flags);
  const results: Result[] = await withClassifier(settings, config, (classifier) =>
    Promise.all(rows.map(async (row) => ({ ...row, got: await classifier.inspect(row.text) }))),
  );
  if (usesTiers(config)) {
    const tiers = new TierClassifier(tierConfigOf(config), settings, console.error);
    try {
      for (const result of results) result.tier = await tierOf(result.text, config, tiers);
    } finally {
      await tiers.close();
    }
  }
  const times = results.map(({ got }) => got.ms).sort((a, b) => a - b);
  const quantile = (share: number): number => times[Math.ceil(share * times.length) - 1] as number;
  const evaluation: Evaluation = {
    rows: rows.length,
    task: agreement(results, 'task'),
    difficulty: agreement(results, 'difficulty'),
    latency_ms: { p50: quantile(0.5), p95: quantile(0.95) },
    profiles: Object.keys(config.profiles).map((profile) => routing(profile, results, config)),
  };
  show(flags, evaluation, inWords);
}

export function command(): Command {
  return new Command('labels')
    .description("measure the labels' accuracy, and what each profile would send to a provider")
    .argument('<file>', 'lines such as {"text": "...", "task": "code", "difficulty": "easy"}, or - for standard input')
    .option('--config <dir>', 'the configuration folder')
    .option('--json', 'print JSON')
    .action(run);
}
