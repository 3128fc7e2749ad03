import type { FastifyInstance } from 'fastify';
import type { BatchStore } from '../../libs/batch/store.ts';
import type { Host } from '../../libs/host/host.ts';
import { addBackgroundRoutes } from './background-responses.ts';
import { addPlanRoute } from './batch-plan.ts';
import { addBatchRoutes } from './batches.ts';
import { addFileRoutes } from './files.ts';
import { addMessageBatchRoutes } from './message-batches.ts';

/** Every route for work that is done later. */
export function addDeferredRoutes(api: FastifyInstance, host: Host, store: BatchStore): void {
  const { dataDir } = host.settings;
  addBatchRoutes(api, store, dataDir);
  addPlanRoute(api, host);
  addBackgroundRoutes(api, store);
  api.register(async (streaming) => {
    streaming.removeAllContentTypeParsers();
    streaming.addContentTypeParser('*', (_request, _body, done) => done(null));
    addFileRoutes(streaming, dataDir);
    addMessageBatchRoutes(streaming, store);
  });
}
