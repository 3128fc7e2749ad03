import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { addForecast, costRange, type Forecast } from '../../libs/batch/forecast.ts';
import { ANY_ENDPOINT, checkLine, fieldsOf } from '../../libs/batch/line.ts';
import { mayUseBatchApi, priceFactor } from '../../libs/batch/provider/offer.ts';
import { splitLines } from '../../libs/batch/split-lines.ts';
import { steer } from '../../libs/batch/steer.ts';
import type { Spec } from '../../libs/batch/types.ts';
import { badRequest } from '../../libs/common/gateway-error.ts';
import type { Job } from '../../libs/dispatch/types.ts';
import type { Host } from '../../libs/host/host.ts';
import { modelTerms } from '../../libs/pricing/terms.ts';
import { parseHint } from '../../libs/routing/route-header.ts';
import type { Plan } from '../../libs/routing/types.ts';
import { newSpec } from './batch-common.ts';

const MAX_PLANNED_LINES = 1000;
const FREE = { lines: 1, least_usd: 0, most_usd: 0 };

function forecastOf(spec: Spec, { config, request }: Job, planned: Plan, sharedTokens: number): Forecast {
  const plan = steer(planned, { config, spills: false, nodeMayReturn: false });
  if ('wait' in plan) return { ...FREE, route: '', note: `would wait (${plan.wait.code})` };
  const [route] = plan.routes;
  if (!route) return { ...FREE, route: '', note: `would be refused (${plan.refusal?.code})` };
  if (route.provider === undefined) return { ...FREE, route: route.id, note: 'local' };
  const terms = modelTerms(config, route.provider, route.model);
  const batched = mayUseBatchApi(config, spec, route.provider);
  const range = costRange(terms, request.facts, {
    sharedTokens,
    priceFactor: batched ? priceFactor(config, route.provider) : 1,
  });
  const note = `${batched ? 'batch API' : 'live'}${terms.price ? '' : ', no price known'}`;
  return { route: route.id, note, lines: 1, ...range };
}

/** Routes and prices the lines in the body, and neither sends nor keeps them. */
export function addPlanRoute(api: FastifyInstance, { dispatcher }: Host): void {
  api.post<{ Body?: Buffer }>('/v1/batches/plan', async (request) => {
    const spec = newSpec(request, 'openai', ANY_ENDPOINT, {});
    const shared = {
      ...request.caller,
      id: spec.id,
      class: 'batch',
      startedAt: spec.createdAt,
      deadline: spec.expiresAt,
    } as const;
    const hint = parseHint(spec.routeHeader, shared.client);
    const sums = new Map<string, Forecast>();
    for await (const lines of splitLines(Readable.from(request.body ?? []))) {
      if (lines.length > MAX_PLANNED_LINES) badRequest('too_many_lines', `Plan ${MAX_PLANNED_LINES} lines at a time.`);
      const forecasts = lines.map(async ({ bytes }) => {
        const job: Job = {
          ...shared,
          hint,
          signal: new AbortController().signal,
          request: checkLine(bytes, spec).request,
        };
        const sharedTokens = Number(fieldsOf(bytes.toString()).get('shared_tokens')) || 0;
        return forecastOf(spec, job, await dispatcher().plan(job), sharedTokens);
      });
      for (const forecast of await Promise.all(forecasts)) addForecast(sums, forecast);
    }
    return { object: 'list', data: [...sums.values()] };
  });
}
