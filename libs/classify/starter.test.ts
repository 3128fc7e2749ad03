import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { packagePath } from '../common/package-path.ts';
import { DIFFICULTIES, TASKS } from './labels.ts';
import { starterExamples } from './starter.ts';

const examples = await starterExamples();

it('has examples of every task at every difficulty, and of nothing else', () => {
  const cells = TASKS.flatMap((task) => DIFFICULTIES.map((difficulty) => `${task} ${difficulty}`));
  expect(new Set(examples.map(({ task, difficulty }) => `${task} ${difficulty}`))).toEqual(new Set(cells));
});

it('repeats no text, and has none of those that accuracy is measured on', async () => {
  const heldOut = (await readFile(packagePath('test', 'bench', 'short-requests.jsonl'), 'utf8')).trim().split('\n');
  const texts = [...examples, ...heldOut.map((line) => JSON.parse(line))].map(({ text }) => text.toLowerCase());
  expect(texts.filter((text, at) => texts.indexOf(text) !== at)).toEqual([]);
});
