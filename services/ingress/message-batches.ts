import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { BatchFolder } from '../../libs/batch/folder.ts';
import { checkAnyLine } from '../../libs/batch/large-line.ts';
import { saveIndex } from '../../libs/batch/line-index.ts';
import { RequestsArray } from '../../libs/batch/requests-array.ts';
import type { BatchStore } from '../../libs/batch/store.ts';
import { fileLines, survey } from '../../libs/batch/survey.ts';
import type { Batch, Spec } from '../../libs/batch/types.ts';
import { anthropicBatch, listObject } from '../../libs/batch/views.ts';
import { badRequest } from '../../libs/common/gateway-error.ts';
import { writeWhole } from '../../libs/common/write-whole.ts';
import {
  checked,
  cursorSchema,
  diskFull,
  finder,
  limitedBody,
  newSpec,
  sendFile,
  termsOf,
  type WithId,
} from './batch-common.ts';

const ROOT = '/v1/messages/batches';

const listSchema = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(20),
  after_id: cursorSchema,
  before_id: cursorSchema,
});

/** The SDK fetches `results_url` as it is, so it must be the address by which this caller came. */
function view({ headers, protocol, host }: FastifyRequest, batch: Batch): { id: string } {
  const first = (header: unknown): string | undefined => header?.toString().split(',')[0]?.trim();
  const origin = `${first(headers['x-forwarded-proto']) ?? protocol}://${first(headers['x-forwarded-host']) ?? host}`;
  return anthropicBatch(batch, origin + (first(headers['x-forwarded-prefix']) ?? ''));
}

/** This API has no failed batch, so a bad request is refused at once. */
async function receive(request: FastifyRequest, spec: Spec, folder: BatchFolder): Promise<number> {
  const body = new RequestsArray();
  await writeWhole(folder.input, body.lines(limitedBody(request.raw)), 0o600);
  Object.assign(spec, termsOf(request, body.fields(), spec.createdAt));
  const found = await survey(fileLines(folder.input), ({ bytes }) => checkAnyLine(bytes, spec));
  if (found.faults) {
    const faults = found.faults.map(({ line, message }) =>
      line ? `requests.${line - 1} (line ${line}): ${message}` : '`requests` is empty.',
    );
    badRequest(found.faults[0]?.code ?? 'invalid_request', faults.join('\n'), 'requests');
  }
  await saveIndex(folder.index, found.index);
  return found.index.order.length;
}

/** Anthropic's Message Batches API. The scope leaves bodies unread. */
export function addMessageBatchRoutes(streaming: FastifyInstance, store: BatchStore): void {
  const find = finder(store, 'anthropic', 'message batch');
  const findEnded = async (request: FastifyRequest<WithId>): Promise<Batch> => {
    const batch = await find(request);
    if (batch.state.endedAt === undefined)
      badRequest('batch_open', 'The batch has not ended. Wait for it, or cancel it.');
    return batch;
  };

  streaming.post(ROOT, async (request) => {
    const spec = newSpec(request, 'anthropic', '/v1/messages', {});
    return view(request, await store.create(spec, (folder) => receive(request, spec, folder)).catch(diskFull));
  });

  streaming.get(ROOT, async (request) => {
    const { limit, after_id, before_id } = checked(listSchema, request.query);
    const page = { limit, after: before_id ?? after_id, oldestFirst: before_id !== undefined };
    const { items, more } = await store.list({ ...page, client: request.caller.client.name, api: 'anthropic' });
    return listObject(
      (before_id ? items.reverse() : items).map((batch) => view(request, batch)),
      more,
    );
  });
  streaming.get<WithId>(`${ROOT}/:id`, async (request) => view(request, await find(request)));
  streaming.get<WithId>(`${ROOT}/:id/results`, async (request, reply) =>
    sendFile(reply, store.folder((await findEnded(request)).spec).output),
  );
  for (const order of ['cancel', 'pause', 'resume'] as const) {
    streaming.post<WithId>(`${ROOT}/:id/${order}`, async (request) =>
      view(request, await store[order](await find(request))),
    );
  }
  streaming.delete<WithId>(`${ROOT}/:id`, async (request) => {
    const { spec } = await findEnded(request);
    await store.remove(spec);
    return { id: spec.id, message_batch_id: spec.id, type: 'message_batch_deleted' };
  });
}
