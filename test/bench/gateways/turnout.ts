import { setTimeout as sleep } from 'node:timers/promises';
import { toFile } from 'openai';
import { keyOf } from '../../support/config-folder.ts';
import { Gateway } from '../../support/gateway.ts';
import { type Contender, type Run, withCpu } from './load.ts';
import { newText } from './texts.ts';

const RULES = [
  { name: 'private', when: { sensitive: true }, route: 'local' },
  { name: 'long', when: { prompt_tokens_over: 200_000 }, route: 'claude/big' },
  { name: 'hard', when: { task: ['code', 'math'], difficulty: ['hard'] }, route: 'acme/big' },
  { name: 'the rest', route: 'acme/big' },
];

/** Turnout as shipped, with a key, a budget and rules that need labels. */
export function startTurnout(redisUrl: string, url: string, split: boolean): Promise<Gateway> {
  const provider = { upstream: { url }, provider_batch: false };
  return Gateway.start({
    redisUrl,
    layout: split ? 'split' : 'one process',
    providers: { acme: provider, claude: { ...provider, type: 'anthropic' } },
    clients: { app: { budget: { daily_usd: 100_000 } } },
    profiles: { profiles: { auto: { local_model: '*', rules: RULES } } },
  });
}

export const asContender = (gateway: Gateway): Contender => ({
  name: 'Turnout',
  url: `${gateway.url}/v1`,
  headers: [`Authorization: Bearer ${keyOf('app')}`],
  models: { named: 'acme/big', auto: 'auto', translated: 'claude/big' },
});

/** From the batch's creation, which checks and indexes the file, to its completion. */
export async function runBatch(gateway: Gateway, model: string, count: number): Promise<Run> {
  const { files, batches } = gateway.openai();
  const url = '/v1/chat/completions';
  const lines = Array.from({ length: count }, (_, index) => {
    const body = { model, max_tokens: 1000, messages: [{ role: 'user', content: newText() }] };
    return Buffer.from(`${JSON.stringify({ custom_id: `${index}`, method: 'POST', url, body })}\n`);
  });
  const file = await files.create({ purpose: 'batch', file: await toFile(Buffer.concat(lines), 'lines.jsonl') });
  return withCpu(async () => {
    const began = performance.now();
    let batch = await batches.create({ input_file_id: file.id, endpoint: url, completion_window: '24h' });
    while (['validating', 'in_progress', 'finalizing'].includes(batch.status)) {
      await sleep(50);
      batch = await batches.retrieve(batch.id);
    }
    const failed = count - batch.request_counts!.completed;
    return { requests: count, seconds: (performance.now() - began) / 1000, failed };
  });
}
