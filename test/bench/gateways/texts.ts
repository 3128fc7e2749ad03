import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../libs/common/package-path.ts';

/** Requests that the classifier has not been trained on. */
export const SENTENCES: string[] = readFileSync(packagePath('test/bench/short-requests.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line).text);

/** What a coding agent's tools return: 2 KB pieces of source code, with its quotes and line breaks. */
export function sourcePieces(): string[] {
  const folder = packagePath('libs/protocol');
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /(?<!test)\.ts$/.test(name),
  );
  return names.flatMap((name) => readFileSync(join(folder, name), 'utf8').match(/[\s\S]{1800}/g) ?? []);
}

/** About 2 KB that was never sent before, as in requests.lua. */
export function newText(): string {
  let text = `Case ${Math.floor(Math.random() * 1e9)}.`;
  while (text.length < 1900) text += ` ${SENTENCES[Math.floor(Math.random() * SENTENCES.length)]}`;
  return text;
}
