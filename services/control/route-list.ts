import type { Control } from './control.ts';
import { addExplainRoute } from './routes/explain.ts';
import { addOpenApiRoute } from './routes/openapi.ts';
import type { SystemApi } from './system-api.ts';

export const ROUTES: readonly ((api: SystemApi, control: Control) => void)[] = [addExplainRoute, addOpenApiRoute];
