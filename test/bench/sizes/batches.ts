import { toFile } from 'openai';
import { until } from '../../support/until.ts';
import type { Bench } from './bench.ts';
import { prose } from './bodies.ts';

const PATIENCE_MS = 600_000;
const url = '/v1/chat/completions';

/** From the upload to the last byte of the results. */
export async function batches({ gateway, time, call }: Bench): Promise<void> {
  const { files, batches } = gateway.openai();
  const anthropic = gateway.anthropic().messages.batches;
  for (const [count, bytes, size] of [
    [10, 2000, '10 lines'],
    [1000, 2000, '1,000 lines'],
    [10_000, 2000, '10,000 lines'],
    [3, 1e7, '3 lines of 10 MB'],
  ] as const) {
    const lines = (line: (body: object) => object, model: string) =>
      Array.from({ length: count }, (_, n) => {
        const body = { model, max_tokens: 100, messages: [{ role: 'user', content: prose(bytes) }] };
        return JSON.stringify({ custom_id: `line-${n}`, ...line(body) });
      });
    const requireAll = (answered: number | undefined) => {
      if (answered !== count) throw new Error(`Only ${answered} of ${count} lines were answered.`);
    };

    const openaiBatch = async (input: Buffer) => {
      const file = await files.create({ purpose: 'batch', file: await toFile(input, 'lines.jsonl') });
      const { id } = await batches.create({ input_file_id: file.id, endpoint: url, completion_window: '24h' });
      await until('it ends', async () => /completed|failed/.test((await batches.retrieve(id)).status), PATIENCE_MS);
      const batch = await batches.retrieve(id);
      requireAll(batch.request_counts?.completed);
      await call('GET', `/v1/files/${batch.output_file_id}/content`);
    };
    const file = () => Buffer.from(lines((body) => ({ method: 'POST', url, body }), 'acme/big').join('\n'));
    await time("OpenAI's batch", size, openaiBatch, file, 1);

    const anthropicBatch = async (input: Buffer) => {
      const { id } = JSON.parse(`${await call('POST', '/v1/messages/batches', input)}`);
      await until('it ends', async () => (await anthropic.retrieve(id)).ended_at, PATIENCE_MS);
      requireAll((await anthropic.retrieve(id)).request_counts.succeeded);
      await call('GET', `/v1/messages/batches/${id}/results`);
    };
    const requests = () => Buffer.from(`{"requests":[${lines((params) => ({ params }), 'claude/big')}]}`);
    await time("Anthropic's batch", size, anthropicBatch, requests, 1);
  }
}
