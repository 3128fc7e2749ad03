import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import { ADVISE, NODE } from '../../../libs/fleet/node-errands.ts';
import { changeView, tuningView, workloadSchema } from '../../../libs/llama/views.ts';
import { findDestination } from '../../../libs/routing/destination.ts';
import { advise } from '../advisor.ts';
import type { Control } from '../control.ts';
import { askNode, modelParams as params, nodeQuery as query } from '../managed-nodes.ts';
import type { SystemApi } from '../system-api.ts';

const optimizeSchema = workloadSchema.extend({
  advisor: z.string().optional().describe('The route of a model that suggests settings to measure.'),
});

export function addTuningRoutes(api: SystemApi, control: Control): void {
  const { fleet } = control;
  fleet.errands.handle(ADVISE, ({ route, prompt }) => advise(control, route, prompt));

  for (const kind of ['benchmark', 'optimize'] as const) {
    const route = { path: `/models/:id/${kind}`, params, query };
    const what = kind === 'benchmark' ? 'benchmark' : 'optimization';
    const body: z.ZodType<z.output<typeof optimizeSchema>> = kind === 'benchmark' ? workloadSchema : optimizeSchema;
    api.route(
      { ...route, method: 'POST', summary: `Start a model's ${what}`, body, answer: tuningView, status: 202 },
      (call) => {
        const { advisor, ...workload } = call.body;
        if (
          advisor !== undefined &&
          !findDestination(advisor, fleet.link.config.required, fleet.link.presence.census)
        ) {
          refuse(422, 'advisor: no such model; name a local one, or PROVIDER/MODEL');
        }
        return askNode(fleet, call.query, NODE.startTuning, { id: call.params.id, kind, workload, advisor });
      },
    );
    api.route({ ...route, method: 'GET', summary: `Show a model's last ${what}`, answer: tuningView }, (call) =>
      askNode(fleet, call.query, NODE.tuning, { id: call.params.id, kind }),
    );
    api.route({ ...route, method: 'DELETE', summary: `Cancel a model's ${what}` }, (call) =>
      askNode(fleet, call.query, NODE.cancelTuning, { id: call.params.id, kind }),
    );
  }
  api.route(
    {
      method: 'POST',
      path: '/models/:id/optimize/apply',
      summary: 'Keep what the optimizer found',
      params,
      query,
      answer: changeView,
    },
    (call) => askNode(fleet, call.query, NODE.applyTuning, call.params.id),
  );
}
