import { fieldText } from '../../protocol/json/scan.ts';
import { asCount, asObject, asObjects, asText, type JsonObject } from '../../protocol/json/values.ts';
import { splitLines } from '../split-lines.ts';
import { type BatchApi, CLOCK_SLACK_MS, idOf, ifGone, type ProviderResult, type Submission } from './api.ts';
import type { Relay, RelayedCall } from './relay.ts';

const ROOT = '/messages/batches';

function readResult(text: string): ProviderResult {
  const json = asObject(JSON.parse(text));
  const { type, error } = asObject(json.result);
  const body = (field: string): string => fieldText(fieldText(text, 'result') as string, field) ?? '';
  const customId = asText(json.custom_id);
  if (type === 'succeeded') return { customId, response: { status: 200, body: body('message') } };
  if (type !== 'errored') return { customId };
  const status = asObject(asObject(error).error).type === 'invalid_request_error' ? 400 : 500;
  return { customId, response: { status, body: body('error') } };
}

const sizeOf = (batch: JsonObject): number =>
  Object.values(asObject(batch.request_counts)).reduce((sum: number, count) => sum + (asCount(count) ?? 0), 0);

export function anthropicApi(relay: Relay, submission: Submission): BatchApi {
  const call = (method: RelayedCall['method'], path = ''): RelayedCall => ({
    method,
    path: ROOT + path,
    headers: submission.headers,
  });
  const strangers = new Set<string>();

  async function* results(id: string): AsyncGenerator<ProviderResult[]> {
    for await (const lines of splitLines(await relay.download(call('GET', `/${id}/results`)))) {
      yield lines.map(({ bytes }) => readResult(bytes.toString()));
    }
  }

  async function* madeSince(time: number): AsyncGenerator<JsonObject> {
    for (let after = ''; ; ) {
      const page = await relay.json(call('GET', `?limit=100${after}`));
      const batches = asObjects(page.data);
      const recent = batches.filter(({ created_at }) => Date.parse(asText(created_at)) >= time);
      yield* recent;
      const last = recent.at(-1);
      if (!last || !page.has_more || recent.length < batches.length) return;
      after = `&after_id=${idOf(last)}`;
    }
  }

  async function isOurs(id: string): Promise<boolean> {
    for await (const [first] of results(id)) if (first) return first.customId.startsWith(submission.id);
    return false;
  }

  return {
    line: (customId, body) => `{"custom_id":"${customId}","params":${body}}`,

    submit: async (lines, intend) =>
      idOf(await relay.json(call('POST'), { body: Buffer.from(`{"requests":[${lines.join()}]}`), ready: intend })),

    // A batch has no name here. One of the right age and size is known for ours only by its results.
    async find() {
      let unsure = false;
      for await (const batch of madeSince((submission.sentAt ?? 0) - CLOCK_SLACK_MS)) {
        const id = idOf(batch);
        if (sizeOf(batch) !== submission.count || strangers.has(id)) continue;
        if (batch.processing_status !== 'ended') unsure = true;
        else if (await isOurs(id).catch(ifGone)) return { id };
        else strangers.add(id);
      }
      return unsure ? 'unsure' : 'none';
    },

    async poll(id) {
      return { ended: (await relay.json(call('GET', `/${id}`))).processing_status === 'ended', sources: [id] };
    },
    cancel: (id) => relay.json(call('POST', `/${id}/cancel`)),
    results,
    async erase(id) {
      if (id !== undefined) await relay.json(call('DELETE', `/${id}`)).catch(ifGone);
    },
  };
}
