import { randomUUID } from 'node:crypto';
import { fieldText } from '../../protocol/json/scan.ts';
import { asCount, asObject, asObjects, asText, type JsonObject } from '../../protocol/json/values.ts';
import { lineText } from '../line.ts';
import { splitLines } from '../split-lines.ts';
import { type BatchApi, CLOCK_SLACK_MS, idOf, ifGone, type ProviderResult, type Submission } from './api.ts';
import type { Relay } from './relay.ts';

const ENDED = ['completed', 'failed', 'expired', 'cancelled'];

function readResult(text: string): ProviderResult {
  const json = asObject(JSON.parse(text));
  const status = asCount(asObject(json.response).status_code);
  const body = status && fieldText(fieldText(text, 'response') as string, 'body');
  return { customId: asText(json.custom_id), response: status && body ? { status, body } : undefined };
}

function formOf(name: string, lines: readonly string[]): { type: string; body: Buffer } {
  const boundary = randomUUID();
  const part = (fields: string): string => `--${boundary}\r\nContent-Disposition: form-data; ${fields}\r\n\r\n`;
  const file = part(`name="file"; filename="${name}.jsonl"\r\nContent-Type: application/jsonl`);
  const body = Buffer.from(`${part('name="purpose"')}batch\r\n${file}${lines.join('\n')}\n\r\n--${boundary}--\r\n`);
  return { type: `multipart/form-data; boundary=${boundary}`, body };
}

const resultFiles = (batch: JsonObject): string[] =>
  [batch.output_file_id, batch.error_file_id].map(asText).filter(Boolean);

export function openAiApi(relay: Relay, submission: Submission): BatchApi {
  const { id: name } = submission;
  const endpoint = `/v1${submission.path}`;
  const get = (path: string): Promise<JsonObject> => relay.json({ method: 'GET', path });
  return {
    line: (customId, body) => lineText(customId, endpoint, body),

    async submit(lines, intend) {
      const { type, body } = formOf(name, lines);
      const file = await relay.json({ method: 'POST', path: '/files', headers: { 'content-type': type } }, { body });
      const batch = { input_file_id: idOf(file), endpoint, completion_window: '24h', metadata: { turnout: name } };
      const call = { method: 'POST', path: '/batches', headers: { 'content-type': 'application/json' } } as const;
      return idOf(await relay.json(call, { body: Buffer.from(JSON.stringify(batch)), ready: intend }));
    },

    async find() {
      for (let after = ''; ; ) {
        const page = await get(`/batches?limit=100${after}`);
        const batches = asObjects(page.data);
        const found = batches.find(({ metadata }) => asObject(metadata).turnout === name);
        if (found) return { id: idOf(found) };
        const last = batches.at(-1);
        if (!last || !page.has_more) return 'none';
        if (Number(last.created_at) * 1000 < (submission.sentAt ?? 0) - CLOCK_SLACK_MS) return 'none';
        after = `&after=${idOf(last)}`;
      }
    },

    async poll(id) {
      const batch = await get(`/batches/${id}`);
      const full = asObjects(asObject(batch.errors).data).some(({ code }) => code === 'token_limit_exceeded');
      const refused = batch.status === 'failed' ? (full ? 'full' : 'invalid') : undefined;
      return { ended: ENDED.includes(asText(batch.status)), refused, sources: resultFiles(batch) };
    },

    cancel: (id) => relay.json({ method: 'POST', path: `/batches/${id}/cancel` }),

    async *results(file) {
      for await (const lines of splitLines(await relay.download({ method: 'GET', path: `/files/${file}/content` }))) {
        yield lines.map(({ bytes }) => readResult(bytes.toString()));
      }
    },

    async erase(id) {
      const batch = id === undefined ? undefined : await get(`/batches/${id}`).catch(ifGone);
      // An upload whose batch was never made is known only by its name.
      const files = batch
        ? [asText(batch.input_file_id), ...resultFiles(batch)]
        : asObjects((await get('/files?purpose=batch').catch(ifGone))?.data)
            .filter(({ filename }) => filename === `${name}.jsonl`)
            .map(idOf);
      for (const file of files) await relay.json({ method: 'DELETE', path: `/files/${file}` }).catch(ifGone);
    },
  };
}
