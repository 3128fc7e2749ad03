import type { IncomingMessage } from 'node:http';
import { Busboy, type BusboyHeaders } from '@fastify/busboy';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { FileStore, type StoredFile } from '../../libs/batch/file-store.ts';
import { MAX_FILE_BYTES } from '../../libs/batch/line.ts';
import { pageOf, sortableId } from '../../libs/batch/stored.ts';
import { keepSchema } from '../../libs/batch/terms.ts';
import { fileObject, listObject } from '../../libs/batch/views.ts';
import { badRequest, GatewayError } from '../../libs/common/gateway-error.ts';
import { checked, cursorSchema, diskFull, notFound, sendFile, TOO_LARGE, type WithId } from './batch-common.ts';

const FORM_BYTES = 65_536;
const MAX_NAME_CHARS = 255;
const NOT_A_FORM = new GatewayError({
  status: 400,
  code: 'invalid_request',
  message:
    'Send one whole multipart form with the fields `purpose` and `file`: curl -F purpose=batch -F file=@in.jsonl',
});

const listSchema = z.object({
  limit: z.coerce.number().int().min(1).max(10_000).default(10_000),
  after: cursorSchema,
  order: z.enum(['asc', 'desc']).default('desc'),
  purpose: z.string().optional(),
});

interface Form {
  filename: string;
  fields: Map<string, string>;
}

function formParser({ headers }: IncomingMessage): InstanceType<typeof Busboy> {
  if (Number(headers['content-length']) > MAX_FILE_BYTES + FORM_BYTES) throw TOO_LARGE;
  try {
    const limits = { files: 1, fields: 16, fieldSize: 1024, fileSize: MAX_FILE_BYTES + 1 };
    return new Busboy({ headers: headers as BusboyHeaders, limits, fileHwm: 2 ** 20 });
  } catch {
    throw NOT_A_FORM;
  }
}

/** Resolves or rejects only once nothing more is being written. */
async function receive(raw: IncomingMessage, save: (content: AsyncIterable<Buffer>) => Promise<void>): Promise<Form> {
  const parser = formParser(raw);
  const form: Form = { filename: '', fields: new Map() };
  let saving: Promise<void> | undefined;
  let stopSaving = (_error: Error): unknown => undefined;
  try {
    await new Promise((resolve, reject) => {
      parser.on('field', (name, value) => form.fields.set(name, value));
      parser.on('file', (_name, content, filename) => {
        form.filename = (filename ?? 'upload').slice(0, MAX_NAME_CHARS);
        content.on('limit', () => reject(TOO_LARGE)).on('error', () => reject(NOT_A_FORM));
        stopSaving = (error) => content.destroy(error);
        saving = save(content);
        saving.catch(reject);
      });
      parser.on('filesLimit', () => reject(NOT_A_FORM));
      parser.on('error', () => reject(NOT_A_FORM));
      raw
        .on('error', () => reject(NOT_A_FORM))
        .pipe(parser)
        .on('finish', () => resolve(undefined));
    });
  } catch (error) {
    raw.unpipe(parser).resume();
    stopSaving(error as Error);
    await saving?.catch(() => undefined);
    throw error;
  }
  if (!saving) throw NOT_A_FORM;
  await saving;
  return form;
}

/** OpenAI's Files API, for batches' inputs and results. The scope leaves bodies unread. */
export function addFileRoutes(streaming: FastifyInstance, dataDir: string): void {
  const filesOf = ({ caller }: FastifyRequest): FileStore => new FileStore(dataDir, caller.client.name);
  const find = async (request: FastifyRequest<WithId>): Promise<StoredFile> =>
    (await filesOf(request).get(request.params.id)) ?? notFound('file');

  streaming.post('/v1/files', async (request) => {
    const files = filesOf(request);
    const id = sortableId('file-');
    try {
      const { filename, fields } = await receive(request.raw, (content) => files.write(id, content));
      if (fields.get('purpose') !== 'batch') {
        badRequest('invalid_request', '`purpose` must be "batch". Turnout keeps files for batches only.', 'purpose');
      }
      const seconds = fields.get('expires_after[seconds]');
      const { expires_after } = checked(z.object({ expires_after: keepSchema }), {
        expires_after: seconds ? { seconds } : null,
      });
      return fileObject(await files.describe({ id, filename, purpose: 'batch' }, expires_after));
    } catch (error) {
      await files.remove(id);
      return diskFull(error as Error);
    }
  });

  streaming.get('/v1/files', async (request) => {
    const files = filesOf(request);
    const { order, purpose, ...query } = checked(listSchema, request.query);
    const { items, more } = await pageOf(await files.ids(), { ...query, oldestFirst: order === 'asc' }, async (id) => {
      const file = await files.get(id);
      return purpose === undefined || file?.purpose === purpose ? file : undefined;
    });
    return listObject(items.map(fileObject), more);
  });
  streaming.get<WithId>('/v1/files/:id', async (request) => fileObject(await find(request)));
  streaming.get<WithId>('/v1/files/:id/content', async (request, reply) =>
    sendFile(reply, filesOf(request).contentPath((await find(request)).id)),
  );
  streaming.delete<WithId>('/v1/files/:id', async (request) => {
    const { id } = await find(request);
    await filesOf(request).remove(id);
    return { id, object: 'file', deleted: true };
  });
}
