import { z } from 'zod';
import { dialsOf } from '../../../libs/calibration/dials.ts';
import { FORGET, forgetAll } from '../../../libs/calibration/forget.ts';
import { judgeRoute } from '../../../libs/calibration/routes.ts';
import { readSummary } from '../../../libs/calibration/summary.ts';
import { refuse } from '../../../libs/common/refuse.ts';
import { utcDay } from '../../../libs/pricing/meters.ts';
import type { Control } from '../control.ts';
import { applying, describe, proposalsNow } from '../proposals.ts';
import type { SystemApi } from '../system-api.ts';

const FORGET_MS = 60_000;
const NO_WORKER = { state: 'waiting', reason: 'No process has the calibration role.' };

const evidence = z.object({
  comparisons: z.int(),
  local_ok_rate: z.number(),
  interval: z.array(z.number()).describe('The low and the high end of the 95% interval.'),
});
const labelled = evidence.extend({ task: z.string(), difficulty: z.string() }).loose();
const proposalSchema = labelled.extend({
  id: z.string(),
  profile: z.string(),
  current: z.string(),
  route: z.string(),
  rule: z.looseObject({ name: z.string() }),
  allowed: z.boolean().describe('The route is local, or the profile already names it.'),
  supported: z.boolean().describe('The interval bears it out. `auto_apply` needs this and `allowed`.'),
  monthly_saving_usd: z.number().optional().describe('Negative for a cost.'),
});
const setting = z.object({ provider_share: z.number(), quality: z.number(), monthly_usd: z.number().optional() });
const reportSchema = z.object({
  samples: z.int(),
  pending: z.int(),
  judged: z.int(),
  failed: z.int(),
  oldest: z.iso.datetime().optional(),
  status: z.object({
    time: z.iso.datetime(),
    state: z.enum(['idle', 'busy', 'waiting', 'error']),
    reason: z.string().optional(),
  }),
  spent_today_usd: z.number(),
  daily_usd: z.number(),
  judge: z.string().optional(),
  auto_apply: z.boolean(),
  proposals: z.array(proposalSchema),
  cells: z.array(labelled.extend({ local_model: z.string(), recent: evidence })),
  dials: z.array(
    z.looseObject({
      profile: z.string(),
      local_model: z.string(),
      outcomes: z.int(),
      quality: z.number().optional(),
      chosen: setting.optional(),
      curve: z.array(setting),
    }),
  ),
});

export type CalibrationReport = z.output<typeof reportSchema>;

export function addCalibrationRoutes(api: SystemApi, control: Control): void {
  const { settings, bookkeeper } = control;
  const { link, errands } = control.fleet;
  const path = '/router/calibration';

  api.route({ method: 'GET', path, summary: 'Show what calibration has found', answer: reportSchema }, async () => {
    const now = Date.now();
    const today = { by: [], from: utcDay(now), to: utcDay(now), client: '@calibration' };
    const [summary, [usage]] = await Promise.all([
      readSummary(settings.dataDir),
      bookkeeper.books.call('usages', [today]),
    ]);
    const config = link.config.required;
    const { census } = link.presence;
    const { traffic, curves, status, ...counts } = summary;
    return {
      ...counts,
      status: {
        time: new Date(now).toISOString(),
        state: 'idle',
        ...(census.roles.has('calibration') ? status : NO_WORKER),
      },
      spent_today_usd: usage?.total.cost_usd ?? 0,
      daily_usd: config.calibration.daily_usd,
      judge: judgeRoute(config),
      auto_apply: config.calibration.auto_apply,
      proposals: proposalsNow(control, summary),
      dials: dialsOf(summary, config, census, now),
    };
  });

  api.route({ method: 'DELETE', path, summary: 'Delete every sample, and all that was learned' }, async () => {
    const workers = link.presence.find(({ roles }) => roles.includes('calibration'));
    await link.store.redis.del(link.store.keys.reports);
    if (workers.length === 0) await forgetAll(settings.dataDir);
    for (const worker of workers) await errands.ask(worker, FORGET, null, FORGET_MS);
  });

  api.route(
    {
      method: 'POST',
      path: `${path}/apply`,
      summary: "Write a proposal's rule into its profile",
      body: z.strictObject({ id: z.string() }),
      answer: proposalSchema,
    },
    async ({ body, change }) => {
      const proposal =
        proposalsNow(control, await readSummary(settings.dataDir)).find(({ id }) => id === body.id) ??
        refuse(404, 'There is no proposal with that id. It may have been applied, or the outcomes have changed.');
      await change(describe(proposal), applying(proposal, control));
      return proposal;
    },
  );
}
