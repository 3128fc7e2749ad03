import type { Labelled } from './labelled.ts';

const FORMAT = 'turnout-bayes-1';

/** What `turnout train` writes. Plain JSON, with pairs for maps, since a word may be `constructor`. */
export interface BayesModel {
  format: typeof FORMAT;
  tiers: { tier: string; tasks: number; counts: [word: string, count: number][] }[];
}

/** A classifier's log odds for each tier, up to a constant. Empty if it knows nothing of the task. */
export type Scores = readonly { tier: string; score: number }[];

function wordsOf(task: string): string[] {
  return task.toLowerCase().match(/[a-z0-9]{2,}/g) ?? [];
}

export function trainBayes(examples: readonly Labelled[]): BayesModel {
  const tiers = [...new Set(examples.map(({ tier }) => tier))].sort().map((tier) => {
    const tasks = examples.filter((example) => example.tier === tier);
    const counts = new Map<string, number>();
    for (const { task } of tasks) for (const word of wordsOf(task)) counts.set(word, (counts.get(word) ?? 0) + 1);
    return { tier, tasks: tasks.length, counts: [...counts] };
  });
  return { format: FORMAT, tiers };
}

/** Undefined if the text is not a model that `turnout train` wrote. */
export function parseBayes(text: string): BayesModel | undefined {
  try {
    const model: BayesModel = JSON.parse(text);
    bayesScorer(model);
    return model.format === FORMAT ? model : undefined;
  } catch {
    return undefined;
  }
}

/** Multinomial Naive Bayes with add-one smoothing. */
export function bayesScorer(model: BayesModel): (task: string) => Scores {
  const vocabulary = new Set(model.tiers.flatMap(({ counts }) => counts.map(([word]) => word)));
  const tiers = model.tiers.map(({ tier, tasks, counts }) => ({
    tier,
    prior: Math.log(tasks),
    counts: new Map(counts),
    total: counts.reduce((sum, [, count]) => sum + count, vocabulary.size),
  }));
  return (task) => {
    const words = wordsOf(task);
    // Smoothing alone would hand a long text of unseen words to the tier with the fewest examples.
    if (!words.some((word) => vocabulary.has(word))) return [];
    return tiers.map(({ tier, prior, counts, total }) => ({
      tier,
      score: words.reduce((sum, word) => sum + Math.log(((counts.get(word) ?? 0) + 1) / total), prior),
    }));
  };
}

/** The best tier, or null to abstain when it leads the next by less than `minMargin`. */
export function verdict(scores: Scores, minMargin: number): string | null {
  const [best, second] = scores.toSorted((a, b) => b.score - a.score);
  return best && second && best.score - second.score >= minMargin ? best.tier : null;
}
