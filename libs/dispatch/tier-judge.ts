import { randomUUID } from 'node:crypto';
import { excerpt } from '../classify/excerpt.ts';
import { Cancellation } from '../common/cancellation.ts';
import { GatewayError } from '../common/gateway-error.ts';
import type { Link } from '../fleet/link.ts';
import type { Nanos } from '../pricing/types.ts';
import { readRequest } from '../protocol/request.ts';
import type { LineWriter } from '../records/line-writer.ts';
import { type TierLabel, tierLabelWriter } from '../records/tier-labels.ts';
import type { Destination } from '../routing/destination.ts';
import { applyFilters } from '../routing/filters.ts';
import { fleetTiersOf } from '../routing/tier-route.ts';
import { judgeRequest, judgeVerdict } from '../routing/tiers/judge.ts';
import type { Envelope, Plan } from '../routing/types.ts';
import { warner } from '../telemetry/log.ts';
import { costOf } from './decision.ts';
import { providerPause } from './pauses.ts';
import type { Judge } from './tier-picker.ts';
import type { Job, Outcome } from './types.ts';

const TOO_SLOW = new GatewayError({ status: 504, code: 'timeout', message: 'The tier judge did not answer in time.' });

/** A batch asks about many lines at once and is in no hurry, so its calls may queue this long before their time runs. */
const BATCH_QUEUE_MS = 600_000;

export type OnCost = (nanos: Nanos | undefined) => void;

/** Asks a model for a request's tier, as a call of that request's client. */
export class TierJudge {
  readonly #link: Link;
  readonly #run: (job: Job, plan: Plan) => Promise<Outcome>;
  readonly #labels: LineWriter<TierLabel>;

  constructor(link: Link, dataDir: string, run: (job: Job, plan: Plan) => Promise<Outcome>) {
    this.#link = link;
    this.#run = run;
    this.#labels = tierLabelWriter(dataDir, warner(link.log, 'cannot write the tier labels'));
  }

  for(job: Job, onCost?: OnCost): Judge {
    return (envelope, task, judge) => this.#ask(job, envelope, task, judge, onCost);
  }

  /** Undefined if a filter rules the judge out. Rejects if the call fails. */
  async #ask(
    job: Job,
    envelope: Envelope,
    task: string,
    judge: Destination,
    onCost?: OnCost,
  ): Promise<string | undefined> {
    const { client, config } = job;
    if (providerPause(this.#link.config, judge.route)) return undefined;
    const { router } = fleetTiersOf(config);
    const body = Buffer.from(JSON.stringify(judgeRequest(router, judge.route.id, task)));
    const request = readRequest('messages', '/v1/messages', {}, body);
    // The findings are those of the whole request: a secret anywhere in it keeps the task from a provider.
    const { id, hint, findings } = envelope;
    const asked = { id, client: client.name, hint, findings, facts: request.facts };
    const { routes } = applyFilters([judge], { envelope: asked, client, config, fleet: this.#link.presence.census });
    if (routes.length === 0) return undefined;

    const timeoutMs = router.spec.judge.timeout_seconds * 1000;
    const queueMs = job.batch ? BATCH_QUEUE_MS : 0;
    const deadline = Math.min(job.deadline, Date.now() + queueMs + timeoutMs);
    const { attempts, bytes, setback } = await Cancellation.within(job.signal, (signal) => {
      signal.abortIn(queueMs + timeoutMs, TOO_SLOW);
      const onStart = job.batch && ((): void => signal.abortIn(timeoutMs, TOO_SLOW));
      return this.#run(
        { ...job, id: randomUUID(), request, startedAt: Date.now(), deadline, signal, onStart },
        { rule: 'tier judge', routes, removed: [], localWaitMs: 0 },
      );
    });
    onCost?.(costOf(attempts));
    if (setback) throw new Error(`its call ended with status ${setback.problem.status}`);

    const tier = judgeVerdict(router, String(bytes));
    const keepsText = client.calibrate && client.policy === 'hybrid' && hint !== 'local' && findings.length === 0;
    const label = { time: new Date().toISOString(), id, client: client.name, source: 'judge', tier } as const;
    this.#labels.append(keepsText ? { ...label, task: excerpt(task) } : label);
    return tier;
  }

  close(): Promise<void> {
    return this.#labels.close();
  }
}
