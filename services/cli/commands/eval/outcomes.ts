import { Command, InvalidArgumentError, Option } from 'commander';
import { excerpt } from '../../../../libs/classify/excerpt.ts';
import type { Labels } from '../../../../libs/classify/labels.ts';
import { readSettings } from '../../../../libs/config/settings.ts';
import { crossValidate, type Evaluation, evaluate, scoreRows } from '../../../../libs/outcomes/evaluate.ts';
import { LEAST_OUTCOMES, type OutcomeRow } from '../../../../libs/outcomes/scorer.ts';
import { readConfig, readRows, withClassifier } from '../../offline.ts';
import { grouped, percent } from '../../system/numbers.ts';
import { facts, show, table } from '../../system/output.ts';

interface Flags {
  train: string;
  test?: string;
  folds: number;
  scores?: boolean;
  config?: string;
  json?: boolean;
}

function resultIn(fields: Record<string, unknown>, name: string): number {
  const value = fields[name];
  if (typeof value === 'boolean' || (typeof value === 'number' && value >= 0 && value <= 1)) return Number(value);
  throw new Error(`"${name}" must be true, false or a number from 0 to 1`);
}

function readOutcomes(file: string, withResults: boolean): Promise<Omit<OutcomeRow, 'labels'>[]> {
  return readRows(file, (text, fields) => ({
    text: excerpt(text),
    local: withResults ? resultIn(fields, 'weak_ok') : 0,
    provider: withResults ? resultIn(fields, 'strong_ok') : 0,
  }));
}

function inWords({ rows, local, provider, apgr, cpt50, dial }: Evaluation): string {
  const settings = dial.map((at) => [
    at.setting.toFixed(2),
    ...[at.quality, at.standard_error, at.share, at.best_share].map(percent),
  ]);
  return [
    facts([
      ['Rows', grouped(rows)],
      ['Mean result', `${local.toFixed(3)} for the weak model, ${provider.toFixed(3)} for the strong one`],
      ['APGR', apgr?.toFixed(3) ?? 'none, as the strong model does no better'],
      ['CPT(50%)', cpt50 === undefined ? undefined : percent(cpt50)],
    ]),
    table(['DIAL', 'QUALITY KEPT', 'STANDARD ERROR', 'PROVIDER SHARE', 'BEST IN HINDSIGHT'], settings),
  ].join('\n\n');
}

async function run(flags: Flags): Promise<void> {
  const train = await readOutcomes(flags.train, true);
  const test = flags.test === undefined ? [] : await readOutcomes(flags.test, !flags.scores);
  if (train.length < LEAST_OUTCOMES) {
    throw new Error(`${flags.train} has ${train.length} rows, and the scorer needs at least ${LEAST_OUTCOMES}.`);
  }
  const settings = readSettings(flags, process.env);
  const all = [...train, ...test];
  const labels = await withClassifier(settings, await readConfig(settings, flags), (classifier) =>
    classifier.classify(all.map(({ text }) => text)),
  );
  const rows = all.map((row, at) => ({ ...row, labels: labels[at] as Labels }));
  const scored =
    test.length > 0
      ? scoreRows(rows.slice(0, train.length), rows.slice(train.length))
      : crossValidate(rows, flags.folds);
  if (flags.scores) console.log(scored.map(({ score }) => score.toFixed(8)).join('\n'));
  else show(flags, evaluate(scored), inWords);
}

function folds(text: string): number {
  if (/^([2-9]|1\d|20)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number from 2 to 20.');
}

export function command(): Command {
  return new Command('outcomes')
    .description('measure how well the outcome scorer predicts which requests need a provider')
    .requiredOption('--train <file>', 'lines such as {"text": "...", "weak_ok": false, "strong_ok": true}')
    .option('--test <file>', 'the rows to score (default: the training rows, cross-validated)')
    .addOption(new Option('--folds <n>', 'of the cross-validation').argParser(folds).default(10).conflicts('test'))
    .addOption(new Option('--scores', 'print one number for each row; higher needs a provider more').conflicts('json'))
    .option('--config <dir>', 'the configuration folder, for its examples and classifier settings')
    .option('--json', 'print JSON')
    .action(run);
}
