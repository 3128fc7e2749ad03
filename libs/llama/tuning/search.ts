import { gpusOf, usableBackends } from '../hardware/machine.ts';
import type { PlannedModel } from '../plan/plan.ts';
import type { Measurement, Trial, TuningView, Workload } from '../views.ts';
import { beats } from './noise.ts';
import { planSetup, type Setup, settingsOf, type Tuned } from './subject.ts';

/** More slots divide the context, which is allowed down to this. */
const LEAST_DIVIDED_TOKENS = 8192;

export interface Search {
  tuned: Tuned;
  workload: Workload;
  /** Filled as the search goes. */
  trials: Trial[];
  signal: AbortSignal;
  measure(planned: PlannedModel): Promise<Measurement>;
  advise?(): Promise<Setup['change'][]>;
}

type Stage = [name: string, candidates: () => Partial<Setup>[] | Promise<Partial<Setup>[]>];

function stagesOf({ tuned, workload, advise }: Search): Stage[] {
  const { machine, backend, model } = tuned;
  const gpuCount = gpusOf(machine, backend).length;
  const backends = usableBackends(machine).filter((other) => gpusOf(machine, other).length === gpuCount);
  const layers = model.facts.experts > 0 && gpuCount > 0 ? model.facts.expertBytes.length : 0;
  const offload = (share: number): object => {
    const cpu_layers = Math.round(share * layers);
    return { moe: cpu_layers ? { ...settingsOf(tuned).moe, cpu_layers } : {} };
  };
  const changes = (list: object[]): Partial<Setup>[] => list.map((change) => ({ change: { ...change } }));
  return [
    ['backend', () => backends.map((other) => ({ backend: other }))],
    // q4_0 is left out: it costs quality, which is not measured here.
    ['kv_cache', () => changes(['f16', 'q8_0'].map((type) => ({ kv_cache: { type_k: type, type_v: type } })))],
    ['batch', () => changes([256, 1024, 2048].map((ubatch) => ({ batch: 2048, ubatch })))],
    ['moe', () => changes(layers ? [0, 0.25, 0.5, 0.75].map(offload) : [])],
    ['advisor', async () => changes((await advise?.()) ?? [])],
    ['parallel', () => changes(workload.profile === 'throughput' ? [2, 4, 8].map((parallel) => ({ parallel })) : [])],
  ];
}

const overflowBytes = ({ fit }: PlannedModel): number => Math.max(0, fit.need_bytes - (fit.room_bytes ?? Infinity));

/** Speed is not bought with context, nor with memory that the model does not have. */
function isFair(candidate: PlannedModel, baseline: PlannedModel, { profile }: Workload): boolean {
  const before = baseline.served.context ?? 0;
  const divides = profile === 'throughput' && !candidate.served.poolTokens;
  const least = divides ? Math.min(before, LEAST_DIVIDED_TOKENS) : before;
  return (candidate.served.context ?? 0) >= least && overflowBytes(candidate) <= overflowBytes(baseline);
}

/** Two plans that differ only in naming a default run alike. */
function identityOf({ args }: PlannedModel): string {
  return args.join(' ').replace(/ --(cache-type-[kv] f16|batch-size 2048|ubatch-size 512)\b/g, '');
}

async function tryOut(search: Search, stage: string, setup: Setup, planned: PlannedModel): Promise<Trial> {
  const trial: Trial = { stage, ...setup, context: planned.served.context, kept: false };
  try {
    trial.measured = await search.measure(planned);
  } catch (error) {
    search.signal.throwIfAborted();
    trial.error = (error as Error).message;
  }
  search.trials.push(trial);
  return trial;
}

const wins = (challenger: Trial, holder: Trial): boolean =>
  !!challenger.measured && !!holder.measured && beats(challenger.measured.score, holder.measured.score);

/** Measures the model as it is set. */
export async function benchmark(search: Search, planned: PlannedModel): Promise<Trial> {
  const trial = await tryOut(search, 'baseline', { change: {}, backend: search.tuned.backend }, planned);
  if (trial.error) throw new Error(trial.error);
  return trial;
}

/** Takes the stages in turn, each from the best setup so far, and measures the winner against the baseline again. */
export async function optimize(search: Search, baseline: PlannedModel): Promise<TuningView['best']> {
  const first = await benchmark(search, baseline);
  let best = { trial: first, planned: baseline };
  const tried = new Set([identityOf(baseline)]);
  for (const [stage, candidates] of stagesOf(search)) {
    const from = best.trial;
    for (const { change, backend = from.backend } of await candidates()) {
      const setup = { change: { ...from.change, ...change }, backend };
      const planned = planSetup(search.tuned, setup);
      if (!planned || tried.has(identityOf(planned)) || !isFair(planned, baseline, search.workload)) continue;
      tried.add(identityOf(planned));
      const trial = await tryOut(search, stage, setup, planned);
      trial.kept = wins(trial, best.trial);
      if (trial.kept) best = { trial, planned };
    }
  }
  if (best.trial === first) return undefined;

  // Of many candidates, one may have won by luck, or because the machine warmed up.
  const { change, backend } = best.trial;
  const before = await tryOut(search, 'verify', { change: {}, backend: first.backend }, baseline);
  const after = await tryOut(search, 'verify', { change, backend }, best.planned);
  after.kept = wins(after, before);
  if (!after.kept || !after.measured || !before.measured) return undefined;
  return { change, backend, gain: after.measured.score.mean / before.measured.score.mean - 1 };
}
