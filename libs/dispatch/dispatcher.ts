import { AnswerCache } from '../answer-cache/answer-cache.ts';
import { calibrates } from '../calibration/sample.ts';
import { Sampler } from '../calibration/sampler.ts';
import { sleep } from '../common/abortable.ts';
import { GatewayError, INTERNAL_PROBLEM } from '../common/gateway-error.ts';
import { Attempts } from '../fleet/attempts.ts';
import { isServedElsewhere } from '../fleet/census.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { Ledger } from '../fleet/ledger.ts';
import type { Reservations } from '../fleet/reservations.ts';
import { mayBeStored } from '../protocol/stored.ts';
import type { Plan, Route } from '../routing/types.ts';
import { causeOf } from '../telemetry/log.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { Tracer } from '../telemetry/tracer.ts';
import { Attempt, type Means } from './attempt.ts';
import { nextStep } from './next-step.ts';
import { afterPause, clientPause } from './pauses.ts';
import { Places } from './places.ts';
import { type Known, Planner } from './planner.ts';
import { Recorder } from './recorder.ts';
import { type OnCost, TierJudge } from './tier-judge.ts';
import type { Attempted, Job, Outcome, Setback, Sink } from './types.ts';

interface Run {
  job: Job;
  plan: Plan;
  sink: Sink;
  attempts: Attempted[];
}

/** The owner's loop: plan, then try one route after another until one answers. Nobody else retries or falls back. */
export class Dispatcher {
  readonly #means: Means;
  readonly #planner: Planner;
  readonly #judge: TierJudge;
  readonly #recorder: Recorder;
  readonly #sampler: Sampler;
  readonly #cache: AnswerCache;
  readonly #tracer: Tracer | undefined;

  constructor(fleet: Fleet, dataDir: string, metrics: Metrics, tracer?: Tracer) {
    const { link } = fleet;
    this.#tracer = tracer;
    this.#means = {
      fleet,
      attempts: new Attempts(link, fleet.lanes),
      places: new Places(fleet, metrics),
      ledger: new Ledger(link, dataDir),
    };
    this.#cache = new AnswerCache(link);
    this.#planner = new Planner(fleet, dataDir);
    this.#sampler = new Sampler(link, dataDir);
    this.#judge = new TierJudge(link, dataDir, (job, plan) => this.run(job, () => {}, plan));
    this.#recorder = new Recorder(this.#means, dataDir, metrics);
  }

  get reservations(): Reservations {
    return this.#means.ledger.reservations;
  }

  /** Decides without sending anything, even to a tier judge. */
  plan(job: Job): Promise<Plan> {
    return this.#planner.plan(job);
  }

  /** Decides for a batch's line. `onCost` hears what a tier judge cost. */
  planLine(job: Job, known: Known, onCost: OnCost): Promise<Plan> {
    return this.#planner.plan(job, known, this.#judge.for(job, onCost));
  }

  /** For an outcome that did not come from `run`, such as a line of a provider's batch. */
  record(job: Job, outcome: Outcome): void {
    if (calibrates(job.client)) this.#sampler.note(job, outcome);
    this.#recorder.record(job, outcome);
  }

  /** Never rejects. Every outcome goes on record. */
  async run(job: Job, sink: Sink, planned?: Plan): Promise<Outcome> {
    if (this.#tracer) job = { ...job, trace: this.#tracer.begin(job) };
    const outcome = await (calibrates(job.client)
      ? this.#sampler.watch(job, sink, (through) => this.#serve(job, through, planned))
      : this.#serve(job, sink, planned));
    this.#recorder.record(job, outcome);
    return outcome;
  }

  #serve(job: Job, sink: Sink, planned?: Plan): Outcome | Promise<Outcome> {
    const setback = job.class === 'live' && clientPause(this.#means.fleet.link.config, job);
    if (setback) return { attempts: [], setback };
    if (!job.client.cache) return this.#ask(job, sink, planned);
    return this.#cache
      .serve(job, sink, (through) => this.#ask(job, through, planned))
      .catch((error) => ({ attempts: [], setback: this.#stopped(job, error) }));
  }

  async #ask(job: Job, sink: Sink, planned?: Plan): Promise<Outcome> {
    const outcome: Outcome = { attempts: [] };
    try {
      const plan = planned ?? (await this.#planner.plan(job, undefined, this.#judge.for(job)));
      if (!planned) job.trace?.stage('route');
      outcome.plan = plan;
      if (plan.refusal) throw new GatewayError(plan.refusal);
      const stores = mayBeStored(job.request);
      const { opening, bytes, setback } = await this.#follow({
        job,
        plan,
        sink: stores ? this.#notingStored(job, sink) : sink,
        attempts: outcome.attempts,
      });
      if (stores && opening && bytes) this.#planner.rememberStored(job, opening, bytes);
      Object.assign(outcome, { opening, bytes, setback });
      if (opening && !setback) this.#planner.remember(job, opening);
    } catch (error) {
      outcome.setback = this.#stopped(job, error);
    }
    return outcome;
  }

  #notingStored(job: Job, sink: Sink): Sink {
    return (opening, bytes, delivered) => {
      this.#planner.rememberStored(job, opening, bytes);
      sink(opening, bytes, delivered);
    };
  }

  #stopped(job: Job, error: unknown): Setback {
    if (error instanceof GatewayError) return { kind: 'stopped', problem: error.problem };
    this.#means.fleet.link.log.error({ id: job.id, cause: causeOf(error) }, 'a request failed unexpectedly');
    return { kind: 'stopped', problem: INTERNAL_PROBLEM };
  }

  /** Why spend is not reaching the disk. Only Redis has it then. */
  get journalFault(): string | undefined {
    return this.#means.ledger.journalFault;
  }

  async close(): Promise<void> {
    await Promise.all([
      this.#means.places.stop(),
      this.#means.ledger.close(),
      this.#recorder.close(),
      this.#sampler.close(),
      this.#judge.close(),
    ]);
  }

  async #follow(run: Run): Promise<Attempted> {
    const { whenSpent } = run.plan;
    const routes = run.job.batch ? [...run.plan.routes] : await this.#healthyFirst(run.plan.routes);
    let telling: Attempted | undefined;
    for (const [index, route] of routes.entries()) {
      const { attempted, final } = await this.#tryRoute(run, route, index < routes.length - 1);
      if (final) return attempted;
      // That a fallback is not there says less than why it was needed.
      if (!telling || attempted.setback?.kind !== 'absent') telling = attempted;
      if (attempted.setback?.kind === 'spent' && whenSpent && !routes.includes(whenSpent)) routes.push(whenSpent);
    }
    return telling as Attempted;
  }

  /** A route that keeps failing goes last, except for the one request in the fleet that probes it. */
  async #healthyFirst(routes: readonly Route[]): Promise<Route[]> {
    const { health } = this.#means.fleet;
    const failing: Route[] = [];
    for (const route of routes.slice(0, -1)) {
      if (health.isFailing(route.id) && !(await health.takeProbe(route.id))) failing.push(route);
    }
    return [...routes.filter((route) => !failing.includes(route)), ...failing];
  }

  async #tryRoute(run: Run, route: Route, hasNext: boolean): Promise<{ attempted: Attempted; final: boolean }> {
    const { job, plan, sink, attempts } = run;
    const { health, link } = this.#means.fleet;
    const counts: Partial<Record<Setback['kind'], number>> = {};
    const since = Date.now();
    const local = route.provider === undefined;
    for (;;) {
      const attempted = await new Attempt(this.#means, {
        job,
        plan,
        route,
        earlier: attempts,
        since,
        hasNext,
        sink,
      }).run();
      attempts.push(attempted);
      job.trace?.attempt(attempted);
      const { setback, opening, node, paced = false } = attempted;
      const elsewhere = local && setback !== undefined && isServedElsewhere(link.presence.census, route.model, node);
      if (!setback) health.succeeded(route.id);
      // One broken node is no reason to pass over a model that others serve.
      else if (setback.kind === 'unavailable' && (!elsewhere || counts.unavailable)) health.failed(route.id);
      // Once the client has seen content, another answer could only be joined to the first.
      if (!setback || opening) return { attempted, final: true };

      const times = (counts[setback.kind] ?? 0) + 1;
      counts[setback.kind] = times;
      const msLeft = job.deadline - Date.now();
      const step =
        setback.kind === 'paused'
          ? await afterPause(link.config, job, route)
          : nextStep({ setback, times, local, elsewhere, paced, hasNext, msLeft, canWait: job.batch !== undefined });
      if (step.kind !== 'retry') return { attempted, final: step.kind === 'stop' };
      await sleep(step.afterMs, job.signal);
    }
  }
}
