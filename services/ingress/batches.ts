import { link } from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { FileStore } from '../../libs/batch/file-store.ts';
import { ANY_ENDPOINT } from '../../libs/batch/line.ts';
import type { BatchStore } from '../../libs/batch/store.ts';
import { DEFAULT_WINDOW, keepSchema } from '../../libs/batch/terms.ts';
import { listObject, openAiBatch } from '../../libs/batch/views.ts';
import { badRequest } from '../../libs/common/gateway-error.ts';
import { ENDPOINTS } from '../../libs/protocol/endpoints.ts';
import { bodyText, parseBody } from '../../libs/protocol/json/body.ts';
import { checked, cursorSchema, diskFull, finder, newSpec, notFound, type WithId } from './batch-common.ts';

const createSchema = z.object({
  input_file_id: z.string('give the id of an uploaded file'),
  endpoint: z.enum([...ENDPOINTS.keys(), ANY_ENDPOINT]),
  metadata: z
    .record(z.string().max(64), z.string().max(512))
    .refine((pairs) => Object.keys(pairs).length <= 16, 'give at most 16 pairs')
    .nullish(),
  output_expires_after: keepSchema,
});

const listSchema = z.object({ limit: z.coerce.number().int().min(1).max(100).default(20), after: cursorSchema });

/** OpenAI's Batches API. */
export function addBatchRoutes(api: FastifyInstance, store: BatchStore, dataDir: string): void {
  const find = finder(store, 'openai', 'batch');

  api.post<{ Body?: Buffer }>('/v1/batches', async (request) => {
    const json = parseBody(bodyText(request.body ?? Buffer.alloc(0)));
    const {
      input_file_id: inputFileId,
      endpoint,
      metadata,
      output_expires_after: keepMs,
    } = checked(createSchema, json);
    // The SDKs insist on "24h", so that value must not overrule a window in the metadata or a header.
    const { completion_window, ...others } = json;
    const fields = completion_window === DEFAULT_WINDOW ? others : json;
    const spec = newSpec(request, 'openai', endpoint, { ...metadata, ...fields });
    const files = new FileStore(dataDir, spec.client);
    const file = (await files.get(inputFileId)) ?? notFound('file');
    if (file.purpose !== 'batch')
      badRequest('invalid_request', 'That file holds results, not requests.', 'input_file_id');
    const batch = await store
      .create({ ...spec, inputFileId, metadata: metadata ?? undefined, keepMs }, async (folder) => {
        // With a link of its own, the batch outlives the file.
        await link(files.contentPath(inputFileId), folder.input);
        return 0;
      })
      .catch(diskFull);
    return openAiBatch(batch);
  });

  api.get('/v1/batches', async ({ query, caller }) => {
    const { items, more } = await store.list({
      ...checked(listSchema, query),
      client: caller.client.name,
      api: 'openai',
    });
    return listObject(items.map(openAiBatch), more);
  });
  api.get<WithId>('/v1/batches/:id', async (request) => openAiBatch(await find(request)));
  for (const order of ['cancel', 'pause', 'resume'] as const) {
    api.post<WithId>(`/v1/batches/:id/${order}`, async (request) =>
      openAiBatch(await store[order](await find(request))),
    );
  }
}
