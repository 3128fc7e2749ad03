/**
 * Measures the speed of the outcome scorer, with and without the labels that it needs. Build first.
 *
 *   npx tsx test/bench/outcomes.ts TRAIN TEST
 *
 * A file has lines of {text, weak_ok, strong_ok}. Only the texts of TEST are used, each once.
 */
import { readFileSync } from 'node:fs';
import { Classifier } from '../../libs/classify/classifier.ts';
import { excerpt } from '../../libs/classify/excerpt.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { fitScorer, forecastOf, scoreOf } from '../../libs/outcomes/scorer.ts';
import { ensureEmbeddingModel } from '../../libs/setup/embedding-model.ts';

const [train, test] = process.argv.slice(2, 4).map((file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map((row) => ({ text: excerpt(row.text), local: Number(row.weak_ok), provider: Number(row.strong_ok) })),
);
if (!train || !test) throw new Error('Give a training file and a test file.');

async function timed<T>(work: () => T | Promise<T>): Promise<[T, number]> {
  const start = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(start);
  return [result, (user + system) / 1e6];
}

const settings = readSettings({}, process.env);
const classifier = new Classifier({
  modelDir: await ensureEmbeddingModel(settings, console.error),
  cacheDir: settings.cacheDir,
});
await classifier.configure({ k: 5, timeout_ms: 300, no_starter: false }, []);
const taught = await classifier.classify(train.map(({ text }) => text));
const [scorer, fitting] = await timed(() => fitScorer(train.map((row, at) => ({ ...row, labels: taught[at]! }))));
const [labels, labelling] = await timed(() => classifier.classify(test.map(({ text }) => text)));
const [, scoring] = await timed(() =>
  test.map(({ text }, at) => forecastOf(scorer, scoreOf(scorer, text, labels[at]!))),
);
await classifier.close();

console.table({
  [`CPU seconds to fit ${train.length} outcomes`]: Number(fitting.toFixed(2)),
  'scores per CPU second': Math.round(test.length / scoring),
  'the same with their labels': Math.round(test.length / (scoring + labelling)),
});
