import { readFile } from 'node:fs/promises';
import { packagePath } from '../common/package-path.ts';
import { type Example, TASKS } from './labels.ts';

/** The lines of a file in the starter folder, without its comments: the `#` lines at its top. */
export async function starterLines(name: string): Promise<string[]> {
  const file = await readFile(packagePath('libs', 'classify', 'starter', name), 'utf8');
  const lines = file.trim().split(/\r?\n/);
  return lines.slice(lines.findIndex((line) => !line.startsWith('#')));
}

/** The examples that ship with Turnout, in the format of examples.jsonl. */
export async function starterExamples(): Promise<Example[]> {
  const files = await Promise.all(TASKS.map((task) => starterLines(`${task}.jsonl`)));
  return files.flat().map((line) => JSON.parse(line) as Example);
}
