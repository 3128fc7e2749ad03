import { readFile } from 'node:fs/promises';
import { packagePath } from '../common/package-path.ts';
import { type Example, TASKS } from './labels.ts';

/** The examples that ship with Turnout, in the format of examples.jsonl. */
export async function starterExamples(): Promise<Example[]> {
  const files = await Promise.all(
    TASKS.map((task) => readFile(packagePath('libs', 'classify', 'starter', `${task}.jsonl`), 'utf8')),
  );
  return files.flatMap((file) => file.trim().split('\n')).map((line) => JSON.parse(line) as Example);
}
