import { readFile, writeFile } from 'node:fs/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { checkLine, fieldsOf, lineText } from '../../libs/batch/line.ts';
import type { BatchStore } from '../../libs/batch/store.ts';
import type { Batch } from '../../libs/batch/types.ts';
import { progressOf } from '../../libs/batch/views.ts';
import { badRequest, GatewayError } from '../../libs/common/gateway-error.ts';
import { bodyText } from '../../libs/protocol/json/body.ts';
import { splice } from '../../libs/protocol/json/splice.ts';
import { asObject, asText } from '../../libs/protocol/json/values.ts';
import { diskFull, finder, newSpec, type WithId } from './batch-common.ts';

const ENDPOINT = '/v1/responses';

function stub(batch: Batch, status: string, error: object | null = null): object {
  const { id, createdAt, model, metadata } = batch.spec;
  const facts = { id, object: 'response', created_at: Math.floor(createdAt / 1000), model, background: true };
  const empty = { output: [], incomplete_details: null, usage: null };
  return { ...facts, status, error, ...empty, metadata: metadata ?? {}, turnout: progressOf(batch) };
}

async function responseOf(store: BatchStore, batch: Batch): Promise<object | string> {
  const { spec, state } = batch;
  if (batch.cancelledAt !== undefined) return stub(batch, 'cancelled');
  if (state.endedAt === undefined) return stub(batch, state.stage === 'validating' ? 'queued' : 'in_progress');
  const line = await readFile(store.folder(spec).output, 'utf8');
  const { response, error } = JSON.parse(line);
  if (error) {
    const message = asText(asObject(response?.body?.error).message) || error.message;
    return stub(batch, 'failed', { code: error.code, message });
  }
  const body = fieldsOf(fieldsOf(line).get('response') as string).get('body') as string;
  return splice(
    body,
    new Map([
      ['id', JSON.stringify(spec.id)],
      ['background', 'true'],
    ]),
  );
}

/** A live request's reader refuses `background`, which is how such a request is found at no cost to the others. */
export function asksForBackground(error: unknown): boolean {
  return error instanceof GatewayError && error.problem.param === 'background';
}

export async function createBackgroundResponse(store: BatchStore, request: FastifyRequest): Promise<object> {
  // Someone is waiting for it, so it stays out of providers' batches.
  const spec = newSpec(request, 'response', ENDPOINT, { provider_batch: false });
  const body = splice(bodyText(request.body as Buffer), new Map([['background', undefined]]));
  const line = Buffer.from(lineText(spec.id, ENDPOINT, body));
  const { json, facts } = checkLine(line, spec).request;
  const metadata = asObject(json.metadata) as Record<string, string>;
  const batch = await store
    .create({ ...spec, model: facts.model, metadata }, async ({ input }) => {
      await writeFile(input, line, { mode: 0o600, flush: true });
      return 1;
    })
    .catch(diskFull);
  return stub(batch, 'queued');
}

/** The Responses API's routes for a response with `background: true`, which is a batch of one line. */
export function addBackgroundRoutes(api: FastifyInstance, store: BatchStore): void {
  const find = finder(store, 'response', 'background response. Other responses are not kept');
  const send = async (reply: FastifyReply, batch: Batch): Promise<FastifyReply> =>
    reply.type('application/json').send(await responseOf(store, batch));

  api.get<WithId & { Querystring: { stream?: string } }>(`${ENDPOINT}/:id`, async (request, reply) => {
    if (request.query.stream === 'true')
      badRequest('streaming_unsupported', 'A background response cannot stream.', 'stream');
    return send(reply, await find(request));
  });
  api.post<WithId>(`${ENDPOINT}/:id/cancel`, async (request, reply) => {
    const batch = await find(request);
    return send(reply, batch.state.endedAt === undefined ? await store.cancel(batch) : batch);
  });
  api.delete<WithId>(`${ENDPOINT}/:id`, async (request) => {
    const { spec } = await find(request);
    await store.remove(spec);
    return { id: spec.id, object: 'response', deleted: true };
  });
}
