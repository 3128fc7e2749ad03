import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { Command, Option } from 'commander';
import { parseRecord } from '../../../libs/records/read-lines.ts';
import type { Explanation } from '../../../libs/routing/explain.ts';
import { withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags } from '../system/client.ts';
import { facts, show, table } from '../system/output.ts';

interface Flags extends SystemFlags {
  client: string;
  model: string;
  format: string;
  hint?: string;
  file?: string;
}

async function requestOf(words: string[], { file, model, format }: Flags): Promise<object> {
  if (file !== undefined) {
    const request = parseRecord<object>(
      (file === '-' ? await text(process.stdin) : await readFile(file, 'utf8')).trim(),
    );
    if (!request) throw new Error(`${file} holds no JSON object in UTF-8.`);
    return { model, ...request };
  }
  const content = words.length > 0 || process.stdin.isTTY ? words.join(' ') : await text(process.stdin);
  if (content.trim() === '') throw new Error('Give a prompt, or a whole request with --file.');
  if (format === 'responses') return { model, input: content };
  return { model, messages: [{ role: 'user', content }], ...(format === 'messages' && { max_tokens: 1024 }) };
}

function inWords({
  route,
  profile,
  rule,
  fallback,
  classification,
  price,
  rules,
  removed,
  findings,
  refusal,
}: Explanation): string {
  const summary = facts([
    ['Route', route],
    ['Refused', refusal && `${refusal.status}: ${refusal.message}`],
    ['Decided by', profile && `profile ${profile}, rule "${rule}"`],
    ['Fallback', fallback.join(', ')],
    ['Labels', classification && `${classification.task}, ${classification.difficulty}`],
    ['Price', price && `$${price.input} in, $${price.output} out, per million tokens`],
    ...findings.map(
      ({ detector, where, fingerprint }) => ['Secret', `${detector} in ${where} (${fingerprint})`] as const,
    ),
    ...removed.map(({ route: id, reason }) => ['Ruled out', `${id}: ${reason}`] as const),
  ]);
  const rows = rules.map(({ name, route: to, matched, reason }) => [name, to, matched ? 'yes' : 'no', reason]);
  return rows.length > 0 ? `${summary}\n\n${table(['RULE', 'ROUTE', 'MATCHED', 'WHY'], rows)}` : summary;
}

export function command(): Command {
  return withAnswerOptions(
    new Command('explain').description('say where a request would go, and why, without sending it'),
  )
    .argument('[prompt...]', 'by default, standard input')
    .option('--client <name>', 'the client that asks', 'default')
    .option('--model <name>', 'the model that it asks for', 'auto')
    .option('--hint <hint>', 'its X-Sibyl-Route header: local or cloud')
    .option('--file <path>', 'a whole request body, in place of a prompt')
    .addOption(
      new Option('--format <protocol>', 'its protocol').choices(['chat', 'messages', 'responses']).default('chat'),
    )
    .action(async (words: string[], flags: Flags) => {
      const { client, format, hint } = flags;
      const body = { client, format, hint, request: await requestOf(words, flags) };
      show(flags, await new SystemClient(flags).call<Explanation>('POST', '/router/explain', body), inWords);
    });
}
