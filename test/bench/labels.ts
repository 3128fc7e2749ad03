/**
 * Measures the accuracy and speed of labels, through the classifier that serves requests. Build first.
 *
 *   npx tsx test/bench/labels.ts [--full] [--preamble] [FILE...]
 *
 * A file has lines of {text, task, difficulty?}. Without one, the short requests beside this file are used.
 */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { Classifier } from '../../libs/classify/classifier.ts';
import { packagePath } from '../../libs/common/package-path.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { ensureEmbeddingModel } from '../../libs/setup/embedding-model.ts';

const TEXTS_PER_CALL = 64;
const PREAMBLE = Array.from(
  { length: 32 },
  (_, rule) =>
    `Desk ${rule + 1} of the claims office is run by the assistant on behalf of its manager. Keep a record of each case, ` +
    `and pass anything above limit ${rule + 100} to a colleague. Stay within the published procedure.`,
).join('\n\n');

const { values, positionals } = parseArgs({
  options: { full: { type: 'boolean' }, preamble: { type: 'boolean' } },
  allowPositionals: true,
});
const settings = readSettings({}, process.env);
const modelDir = await ensureEmbeddingModel(settings, console.error);

function withPreamble(text: string, line: number): string {
  return line % 2 === 0 ? `${PREAMBLE}\n\n${text}` : `${text}\n\n${PREAMBLE}`;
}

function percent(hits: boolean[]): string {
  return hits.length === 0 ? '' : `${((100 * hits.filter(Boolean).length) / hits.length).toFixed(1)}%`;
}

/** A new classifier for each file, and one pass, so no text is seen twice. The first half also pays for V8's compiler. */
async function measure(file: string) {
  const rows = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const texts = rows.map(({ text }, line) => (values.preamble ? withPreamble(text, line) : text));
  const classifier = new Classifier({ modelDir, cacheDir: settings.cacheDir });
  const startMs = performance.now();
  await classifier.configure(
    { k: 5, timeout_ms: 300, no_starter: false, vectors: values.full ? 'full' : 'static' },
    [],
  );
  const readyMs = performance.now() - startMs;
  if (!classifier.status().ready) throw new Error(classifier.status().error);

  const labels = [];
  const rates = [];
  for (const half of [texts.slice(0, texts.length / 2), texts.slice(texts.length / 2)]) {
    const startCpu = process.cpuUsage();
    for (let done = 0; done < half.length; done += TEXTS_PER_CALL) {
      labels.push(...(await classifier.classify(half.slice(done, done + TEXTS_PER_CALL))));
    }
    const { user, system } = process.cpuUsage(startCpu);
    rates.push(Math.round((half.length * 1e6) / (user + system)));
  }
  await classifier.close();

  const results = labels.map((got, line) => ({ got, right: rows[line] }));
  const agree = (field: 'task' | 'difficulty') =>
    percent(results.filter(({ right }) => right[field]).map(({ got, right }) => got[field] === right[field]));
  return {
    file: basename(file),
    texts: texts.length,
    task: agree('task'),
    difficulty: agree('difficulty'),
    unknown: percent(labels.map(({ task }) => task === 'unknown')),
    'per CPU second, first half': rates[0],
    'second half': rates[1],
    'ready in ms': Math.round(readyMs),
  };
}

const files = positionals.length > 0 ? positionals : [packagePath('test', 'bench', 'short-requests.jsonl')];
const table = [];
for (const file of files) table.push(await measure(file));
console.table(table);
