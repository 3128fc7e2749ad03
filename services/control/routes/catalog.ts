import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const answer = z.object({
  fetched_at: z.iso.datetime().optional().describe('When prices were last downloaded.'),
  error: z.string().optional().describe('Why the last download failed.'),
  providers: z.array(
    z.object({ id: z.string(), name: z.string().optional(), api: z.string().optional(), models: z.int() }),
  ),
});

const modelSchema = z.object({
  id: z.string(),
  cost: z.looseObject({ input: z.number(), output: z.number() }).optional().describe('US dollars per million tokens.'),
  context: z.int().optional(),
  max_output: z.int().optional(),
  tools: z.boolean().optional(),
  images: z.boolean().optional(),
});

export function addCatalogRoutes(api: SystemApi, { catalog, watcher, log }: Control): void {
  const summary = async (): Promise<object> => ({
    fetched_at: await catalog.fetchedAt(),
    error: catalog.fault,
    providers: await catalog.providers(),
  });
  api.route(
    { method: 'GET', path: '/router/catalog', summary: 'List the providers whose prices are known', answer },
    summary,
  );

  api.route(
    {
      method: 'GET',
      path: '/router/catalog/:id',
      summary: "List a provider's models, with their prices and limits",
      params: z.object({ id: z.string() }),
      query: z.strictObject({ q: z.string().default('').describe('Only models whose id holds this.') }),
      answer: z.object({ id: z.string(), models: z.array(modelSchema) }),
    },
    async ({ params, query }) => {
      const models = Object.entries(
        (await catalog.models(params.id)) ?? refuse(404, 'The catalog has no such provider.'),
      );
      const found = models.filter(([id]) => id.toLowerCase().includes(query.q.toLowerCase()));
      return { id: params.id, models: found.map(([id, model]) => ({ id, ...model })) };
    },
  );

  api.route({ method: 'POST', path: '/router/catalog/refresh', summary: 'Download prices now', answer }, async () => {
    await catalog.refresh();
    log.info('prices are downloaded');
    await watcher.publish();
    return summary();
  });
}
