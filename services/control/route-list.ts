import type { Control } from './control.ts';
import { addBatchRoutes } from './routes/batches.ts';
import { addCalibrationRoutes } from './routes/calibration.ts';
import { addCatalogRoutes } from './routes/catalog.ts';
import { addClientRoutes } from './routes/clients.ts';
import { addExplainRoute } from './routes/explain.ts';
import { addNodeRoutes } from './routes/nodes.ts';
import { addOpenWebUiRoute } from './routes/open-webui.ts';
import { addOpenApiRoute } from './routes/openapi.ts';
import { addPauseRoutes } from './routes/pauses.ts';
import { addProviderRoutes } from './routes/providers.ts';
import { addRecordRoutes } from './routes/records.ts';
import { addReplayRoute } from './routes/replay.ts';
import { addRoutingRoutes } from './routes/routing.ts';
import { addStatusRoute } from './routes/status.ts';
import { addTuningRoutes } from './routes/tuning.ts';
import type { SystemApi } from './system-api.ts';

export const ROUTES: readonly ((api: SystemApi, control: Control) => void)[] = [
  addClientRoutes,
  addProviderRoutes,
  addRoutingRoutes,
  addCalibrationRoutes,
  addReplayRoute,
  addCatalogRoutes,
  addOpenWebUiRoute,
  addRecordRoutes,
  addPauseRoutes,
  addBatchRoutes,
  addStatusRoute,
  addNodeRoutes,
  addTuningRoutes,
  addExplainRoute,
  addOpenApiRoute,
];
