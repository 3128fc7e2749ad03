import { pickTier } from './pipeline.ts';
import type { Router } from './router.ts';
import type { Answers, Layer, RouteOptions, TierDecision } from './types.ts';

/** Gives a tier's name, or nothing to abstain. */
export type Asker = (task: string) => Promise<string | null | undefined>;

export interface Askers extends Partial<Record<Layer, Asker>> {
  onFailure(layer: Layer, error: Error): void;
}

/**
 * Decides, asking each layer that the decision wants. A layer that fails leaves the earlier pick. At a layer that has
 * no asker it stops, and the decision still `wants` that layer.
 */
export async function cascade(
  router: Router,
  task: string,
  options: RouteOptions,
  askers: Askers,
): Promise<TierDecision> {
  const answers: Answers = { ...options.answers };
  for (;;) {
    const decision = pickTier(router, task, { ...options, answers });
    const layer = decision.wants;
    const ask = layer && askers[layer];
    if (!layer || !ask) return decision;
    answers[layer] = (await ask(task).catch((error) => askers.onFailure(layer, error))) ?? null;
  }
}

/** What to decide a task again with, so that the judge is paid for once. A classifier that failed gets another try. */
export function answersIn({ steps }: TierDecision): Answers {
  const said = (layer: Layer): string | undefined => steps.find(({ stage }) => stage === layer)?.tier;
  return { classifier: said('classifier'), judge: said('judge') ?? null };
}

/** The label that a judge, or the command in its place, gave a task. Later stages may have moved the pick since. */
export function judgedLabel({ steps }: TierDecision): { source: Layer; tier: string } | undefined {
  for (const { stage, tier } of steps) if (stage === 'judge' || stage === 'fallback') return { source: stage, tier };
  return undefined;
}
