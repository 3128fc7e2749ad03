import { isDeepStrictEqual } from 'node:util';
import { abortable } from '../../libs/common/abortable.ts';
import { refuse } from '../../libs/common/refuse.ts';
import { own } from '../../libs/config/own.ts';
import type { Fleet } from '../../libs/fleet/fleet.ts';
import { ADVICE_TIMEOUT_MS, ADVISE, type TuningKind, type TuningOrder } from '../../libs/fleet/node-errands.ts';
import type { PlannedModel } from '../../libs/llama/plan/plan.ts';
import { advicePrompt, readAdvice } from '../../libs/llama/tuning/advice.ts';
import { benchmark, optimize, type Search } from '../../libs/llama/tuning/search.ts';
import { type Setup, settingsOf, type Tuned } from '../../libs/llama/tuning/subject.ts';
import type { Measurement, TuningView, Workload } from '../../libs/llama/views.ts';
import type { Changed, Manager } from './manager.ts';
import { measure, STREAMS } from './measure.ts';
import type { Programs } from './programs.ts';

/** Long enough for work that waited during a trial to reach the node before the next. */
const IDLE_MS = 400;
const MARGIN_TOKENS = 16;

interface Job {
  view: TuningView;
  tuned: Tuned;
  cancel: AbortController;
}

/** Requests that overfill a context, or the pool that slots share, fail. */
function fitted(
  workload: Workload,
  { served: { context = Infinity, poolTokens = Infinity, slots } }: PlannedModel,
): Workload {
  const room = Math.min(context, poolTokens / Math.min(slots, STREAMS[workload.profile]));
  const prompt_tokens = Math.min(workload.prompt_tokens, Math.floor(room) - workload.output_tokens - MARGIN_TOKENS);
  if (prompt_tokens < 1) refuse(422, "The model's context is too small for so many output tokens.");
  return { ...workload, prompt_tokens };
}

/** Runs benchmarks and optimizations, one at a time, and keeps each model's last. */
export class Tuner {
  readonly #manager: Manager;
  readonly #programs: Programs;
  readonly #fleet: Fleet;
  readonly #jobs = new Map<string, Job>();
  #current: { job: Job; ended: Promise<void> } | undefined;

  constructor(manager: Manager, programs: Programs, fleet: Fleet) {
    this.#manager = manager;
    this.#programs = programs;
    this.#fleet = fleet;
  }

  start(order: TuningOrder): TuningView {
    const { planner } = this.#manager;
    const { plan, files, machine, shelf } = planner;
    const model = planner.installed(order.id);
    const planned = plan.models.find(({ served }) => served.id === model.id);
    if (!planned) refuse(409, "The model's settings are refused. `turnout models list` says why.");
    if (planned.served.embedding) refuse(422, 'An embedding model writes no tokens, so it cannot be measured.');
    if (this.#current) refuse(409, `The node is measuring ${this.#current.job.view.model}.`);

    const view: TuningView = {
      model: model.id,
      state: 'waiting',
      workload: fitted(order.workload, planned),
      trials: [],
    };
    const tuned = { model, installed: shelf.models, files, machine, backend: plan.hardware.backend };
    const job = { view, tuned, cancel: new AbortController() };
    this.#jobs.set(`${order.kind} ${model.id}`, job);
    this.#current = { job, ended: this.#run(job, order, planned) };
    return view;
  }

  view(id: string, kind: TuningKind): TuningView {
    return this.#job(id, kind).view;
  }

  async cancel(id: string, kind: TuningKind): Promise<void> {
    if (this.#job(id, kind) === this.#current?.job) await this.stop();
  }

  async stop(): Promise<void> {
    this.#current?.job.cancel.abort();
    await this.#current?.ended;
  }

  /** Writes the change that an optimization found. */
  apply(id: string): Promise<Changed> {
    const { view, tuned } = this.#job(id, 'optimize');
    const { change, backend } = view.best ?? refuse(409, 'The optimizer has found no change that beats the noise.');
    return this.#manager.change(async (draft) => {
      const { models, hardware } = this.#manager.planner.files;
      if (!isDeepStrictEqual([own(models, id) ?? {}, hardware], [settingsOf(tuned), tuned.files.hardware])) {
        refuse(409, 'The settings have changed since they were measured. Optimize again.');
      }
      await draft.edit<Record<string, object>>('models.yaml', {}, (all) => ({
        ...all,
        [id]: { ...own(all, id), ...change },
      }));
      if (backend !== tuned.backend) await draft.edit('hardware.yaml', {}, (choices) => ({ ...choices, backend }));
    });
  }

  #job(id: string, kind: TuningKind): Job {
    return this.#jobs.get(`${kind} ${id}`) ?? refuse(404, 'The model has not been measured since the node started.');
  }

  async #run(job: Job, { kind, advisor }: TuningOrder, planned: PlannedModel): Promise<void> {
    const { view, tuned, cancel } = job;
    const search: Search = {
      tuned,
      workload: view.workload,
      trials: view.trials,
      signal: cancel.signal,
      measure: (candidate) => this.#measure(job, candidate),
      advise: advisor === undefined ? undefined : () => this.#advise(job, advisor),
    };
    try {
      if (kind === 'optimize') view.best = await optimize(search, planned);
      else await benchmark(search, planned);
      view.state = 'done';
    } catch (error) {
      Object.assign(
        view,
        cancel.signal.aborted ? { state: 'cancelled' } : { state: 'failed', error: (error as Error).message },
      );
    }
    this.#current = undefined;
  }

  /** The node is taken for one trial at a time, so the fleet's work waits for no more than that. */
  async #measure({ view, cancel: { signal } }: Job, planned: PlannedModel): Promise<Measurement> {
    const { floor, swap } = this.#manager;
    view.state = 'waiting';
    await floor.idleFor(IDLE_MS, signal);
    return floor.take(signal, async () => {
      view.state = 'running';
      await swap.unload();
      return measure(this.#programs, planned, view.workload, signal);
    });
  }

  /** An advisor that fails costs only its own stage. */
  async #advise({ view, tuned, cancel }: Job, route: string): Promise<Setup['change'][]> {
    const { errands, link } = this.#fleet;
    view.advice = { route };
    try {
      const [control] = link.presence.find(({ roles }) => roles.includes('control'));
      if (!control) throw new Error('No process has the control role.');
      const prompt = advicePrompt(tuned, view.workload, view.trials);
      const { answer, cost_usd } = await abortable<{ answer: string; cost_usd: number }>(
        cancel.signal,
        (resolve, reject) => {
          errands.ask(control, ADVISE, { route, prompt }, ADVICE_TIMEOUT_MS).then(resolve, reject);
          return () => undefined;
        },
      );
      view.advice.cost_usd = cost_usd;
      return readAdvice(answer);
    } catch (error) {
      cancel.signal.throwIfAborted();
      view.advice.error = (error as Error).message;
      return [];
    }
  }
}
