import { open } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { MAX_FILE_BYTES } from '../../libs/batch/line.ts';
import { type BatchStore, ID_PREFIX } from '../../libs/batch/store.ts';
import { isStoredId, KEEP_MS, sortableId } from '../../libs/batch/stored.ts';
import { termsSchema, windowMs } from '../../libs/batch/terms.ts';
import type { Api, Batch, Spec } from '../../libs/batch/types.ts';
import { badRequest, GatewayError } from '../../libs/common/gateway-error.ts';
import { ifMissing } from '../../libs/common/if-missing.ts';
import { readMarks } from '../../libs/dispatch/marks.ts';
import { forwardedHeaders } from '../../libs/protocol/request.ts';

export type WithId = { Params: { id: string } };

export const cursorSchema = z.string().refine(isStoredId, 'give an id from an earlier page').optional();

export const TOO_LARGE = new GatewayError({
  status: 413,
  code: 'request_too_large',
  message: `A batch's input may have ${MAX_FILE_BYTES / 2 ** 30} GiB. Split it.`,
});

/** Another client's id gets the same answer as one that never was. */
export function notFound(what: string): never {
  throw new GatewayError({ status: 404, code: 'not_found', message: `This client has no such ${what}.` });
}

export function checked<T>(schema: z.ZodType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input);
  const issue = error?.issues[0];
  if (!issue) return data as T;
  const param = issue.path.join('.').slice(0, 100);
  badRequest('invalid_request', `\`${param}\`: ${issue.message}.`, param);
}

/** For `catch`: a full disk is the operator's to mend, and the client should hear of it. */
export function diskFull(error: NodeJS.ErrnoException): never {
  if (!['ENOSPC', 'EDQUOT', 'EFBIG'].includes(error.code ?? '')) throw error;
  throw new GatewayError({ status: 507, code: 'disk_full', message: "The gateway's disk is full. Nothing was kept." });
}

/** A refusal must leave the connection whole, or the client would not get it. */
export async function* limitedBody(raw: IncomingMessage): AsyncGenerator<Buffer> {
  if (Number(raw.headers['content-length']) > MAX_FILE_BYTES) throw TOO_LARGE;
  let bytes = 0;
  for await (const chunk of raw.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MAX_FILE_BYTES) throw TOO_LARGE;
    yield chunk;
  }
}

/** How a batch is to be run. The body's fields count over the headers. */
export function termsOf(
  { headers }: FastifyRequest,
  fields: object,
  createdAt: number,
): Pick<Spec, 'window' | 'expiresAt' | 'maxUsd' | 'live'> {
  const terms = checked(termsSchema, {
    completion_window: headers['x-turnout-completion-window'],
    max_usd: headers['x-turnout-max-usd'],
    provider_batch: headers['x-turnout-provider-batch'],
    ...fields,
  });
  const window = terms.completion_window;
  return {
    window,
    expiresAt: createdAt + windowMs(window),
    maxUsd: terms.max_usd,
    live: terms.provider_batch === false,
  };
}

export function newSpec(request: FastifyRequest, api: Api, endpoint: string, fields: object): Spec {
  const { headers, caller } = request;
  const createdAt = Date.now();
  return {
    id: sortableId(ID_PREFIX[api]),
    api,
    client: caller.client.name,
    endpoint,
    createdAt,
    keepMs: KEEP_MS,
    headers: forwardedHeaders(headers),
    routeHeader: headers['x-sibyl-route'] as string | undefined,
    marks: readMarks(headers),
    ...termsOf(request, fields, createdAt),
  };
}

export function finder(store: BatchStore, api: Api, what: string): (request: FastifyRequest<WithId>) => Promise<Batch> {
  return async ({ params, caller }) => {
    const batch = await store.get(params.id, caller.client.name);
    return batch?.spec.api === api ? batch : notFound(what);
  };
}

export async function sendFile(reply: FastifyReply, path: string): Promise<FastifyReply> {
  const file = (await open(path).catch(ifMissing(undefined))) ?? notFound('file');
  const headers = { 'content-length': (await file.stat()).size, 'x-content-type-options': 'nosniff' };
  return reply
    .type('application/octet-stream')
    .headers(headers)
    .send(file.createReadStream({ highWaterMark: 2 ** 20 }));
}
