import { toFile } from 'openai';
import type { Progress } from '../../libs/batch/views.ts';
import type { Gateway } from './gateway.ts';
import { until } from './until.ts';

export const chatLine = (id: string | number, model: string, fields: object = {}, text = `Question ${id}`) => ({
  custom_id: `${id}`,
  method: 'POST',
  url: '/v1/chat/completions',
  body: { model, messages: [{ role: 'user', content: text }], max_tokens: 100, ...fields },
});

export const chatLines = (count: number, model: string, fields: object = {}) =>
  Array.from({ length: count }, (_, n) => chatLine(n, model, fields));

export const jsonl = (lines: unknown[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

export const parseJsonl = (text: string): any[] => text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));

/** A batch, as the official SDK's user sees it. */
export async function submit(
  gateway: Gateway,
  lines: unknown[] | string,
  {
    client = 'app',
    headers,
    ...fields
  }: { client?: string; headers?: Record<string, string>; [field: string]: unknown } = {},
) {
  const openai = gateway.openai(client);
  const content = Buffer.from(typeof lines === 'string' ? lines : jsonl(lines));
  const file = await openai.files.create({ file: await toFile(content, 'in.jsonl'), purpose: 'batch' });
  const asked = { input_file_id: file.id, endpoint: '/v1/chat/completions', completion_window: '30m', ...fields };
  const { id } = await openai.batches.create(asked as any, { headers });
  const get = async () => (await gateway.openai(client).batches.retrieve(id)) as any;
  const reaches = (what: string, test: (progress: Progress) => unknown, timeoutMs?: number) =>
    until(
      `the batch ${what}`,
      async () => {
        const batch = await get();
        return test(batch.turnout) && batch;
      },
      timeoutMs,
    );
  const read = async (fileId: string | null) =>
    fileId ? parseJsonl(await (await gateway.openai(client).files.content(fileId)).text()) : [];
  return {
    id,
    file,
    get,
    reaches,
    order: (order: 'cancel' | 'pause' | 'resume') => gateway.post(`/v1/batches/${id}/${order}`, '', { client }),
    async ended(timeoutMs = 25_000) {
      const batch = await reaches('ends', ({ status }) => /ed$/.test(status), timeoutMs);
      const [output, errors] = [await read(batch.output_file_id), await read(batch.error_file_id)];
      return { batch, output, errors, ids: [...output, ...errors].map(({ custom_id }) => custom_id).sort() };
    },
  };
}

export const idsOf = (lines: { custom_id: string }[]) => lines.map(({ custom_id }) => custom_id).sort();

/** Lines that take turns among some system prompts of `tokens` tokens each. */
export const prefixedLines = (count: number, prefixes: number, tokens: number, model: string) =>
  Array.from({ length: count }, (_, n) => {
    const system = { role: 'system', content: `Manual ${n % prefixes}. `.padEnd(tokens * 4, 'Mind the gap. ') };
    return chatLine(n, model, { messages: [system, { role: 'user', content: `Question ${n}` }] });
  });
