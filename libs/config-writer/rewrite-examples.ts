import type { Example } from '../classify/labels.ts';
import { parseRecord } from '../records/read-lines.ts';

/** The text of examples.jsonl. A comment stays above its example, and one that has none goes to the top. */
export function rewriteExamples(text: string, examples: readonly Example[]): string {
  const kept = new Set(examples.map((example) => example.text));
  const above = new Map<string | undefined, string[]>();
  let comments: string[] = [];
  const attach = (owner: string | undefined): void => {
    if (comments.length > 0) above.set(owner, [...(above.get(owner) ?? []), ...comments]);
    comments = [];
  };
  let first = true;
  for (const line of text.split(/[\r\n]+/).map((raw) => raw.trim())) {
    if (line.startsWith('#')) comments.push(line);
    else if (line !== '') {
      const said = parseRecord<Example>(line)?.text ?? '';
      attach(!first && kept.has(said) ? said : undefined);
      first = false;
    }
  }
  attach(undefined);
  const take = (owner: string | undefined): string[] => above.get(owner)?.splice(0) ?? [];
  const lines = [
    ...take(undefined),
    ...examples.flatMap((example) => [...take(example.text), JSON.stringify(example)]),
  ];
  return lines.map((line) => `${line}\n`).join('');
}
