import { z } from 'zod';
import { BatchStore } from '../../../libs/batch/store.ts';
import { isStoredId } from '../../../libs/batch/stored.ts';
import type { Batch, Fault } from '../../../libs/batch/types.ts';
import { type Progress, progressOf } from '../../../libs/batch/views.ts';
import { refuse } from '../../../libs/common/refuse.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

/** A batch as the operator sees it, with no prompt and no answer. */
export interface BatchView extends Progress {
  id: string;
  client: string;
  api: string;
  endpoint: string;
  created_at: string;
  expires_at: string;
  ended_at?: string;
  faults?: Fault[];
}

export interface BatchPage {
  batches: BatchView[];
  next?: string;
}

const batchSchema = z.looseObject({
  id: z.string(),
  client: z.string(),
  status: z.string(),
  lines: z.int(),
  succeeded: z.int(),
  failed: z.int(),
  cost_usd: z.number(),
  paused: z.object({ code: z.string(), message: z.string() }).nullable(),
});

const query = z.strictObject({
  client: z.string().optional(),
  open: z.stringbool().optional().describe('`true` for only those that have not ended.'),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  after: z.string().refine(isStoredId, 'give the `next` of the page before').optional(),
});

function viewOf(batch: Batch): BatchView {
  const { id, client, api, endpoint, createdAt, expiresAt } = batch.spec;
  const { endedAt, faults } = batch.state;
  const iso = (ms: number): string => new Date(ms).toISOString();
  const times = {
    created_at: iso(createdAt),
    expires_at: iso(expiresAt),
    ended_at: endedAt ? iso(endedAt) : undefined,
  };
  return { id, client, api, endpoint, ...times, ...progressOf(batch), faults };
}

export function addBatchRoutes(api: SystemApi, control: Control): void {
  const store = new BatchStore(control);
  const find = async (id: string): Promise<Batch> => (await store.get(id)) ?? refuse(404, 'There is no such batch.');
  const one = { params: z.object({ id: z.string() }), answer: batchSchema };
  const answer = z.object({ batches: z.array(batchSchema), next: z.string().optional() });

  api.route(
    { method: 'GET', path: '/batches', summary: 'List batches, newest first', query, answer },
    async (call): Promise<BatchPage> => {
      const { items, more } = await store.list(call.query);
      return { batches: items.map(viewOf), next: more ? items.at(-1)?.spec.id : undefined };
    },
  );
  api.route({ ...one, method: 'GET', path: '/batches/:id', summary: 'Show a batch' }, async ({ params }) =>
    viewOf(await find(params.id)),
  );
  for (const [order, verb] of [
    ['cancel', 'Cancel'],
    ['pause', 'Pause'],
    ['resume', 'Resume'],
  ] as const) {
    api.route(
      { ...one, method: 'POST', path: `/batches/:id/${order}`, summary: `${verb} a batch` },
      async ({ params }) => viewOf(await store[order](await find(params.id))),
    );
  }
}
