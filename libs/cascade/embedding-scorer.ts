import { readFile } from 'node:fs/promises';
import { contentKey, derived } from '../classify/derived-cache.ts';
import type { Embedder } from '../classify/embedder.ts';
import { excerpt } from '../classify/excerpt.ts';
import { LinearModel } from '../classify/linear-model.ts';
import { NearestVectors } from '../classify/nearest.ts';
import { packagePath } from '../common/package-path.ts';
import type { Scores } from '../routing/tiers/bayes.ts';
import type { Labelled } from '../routing/tiers/labelled.ts';
import { featuresOf, parseCues } from './features.ts';

const SHIPPED_TIERS = ['haiku', 'sonnet', 'opus'];
const NEIGHBORS = 5;
/** With no example this near, the task is of a kind or in a language that the examples say nothing about. */
const LEAST_SIMILARITY = 0.2;
/** From here up to 1, a neighbour adds up to this much to the log odds of its tier. The user's own decide. */
const CLOSE_SIMILARITY = 0.7;
const VOTE = { shipped: 2, own: 30 };

export type Scorer = (task: string) => Promise<Scores>;

async function readSet(name: string): Promise<string[]> {
  const text = await readFile(packagePath('libs', 'cascade', 'sets', `${name}.txt`), 'utf8');
  return text.split(/\r?\n/).filter((line) => line !== '' && !line.startsWith('#'));
}

/** Under a spec that has other names, the three sets stand for its lowest, middle and highest tier. */
export async function shippedExamples(tiers: readonly string[]): Promise<Labelled[]> {
  const names = SHIPPED_TIERS.every((name) => tiers.includes(name))
    ? SHIPPED_TIERS
    : [tiers[0], tiers[tiers.length >> 1], tiers.at(-1)];
  const sets = await Promise.all(SHIPPED_TIERS.map(readSet));
  return sets.flatMap((tasks, at) => tasks.map((task) => ({ task, tier: names[at] as string })));
}

async function embedAll(tasks: readonly string[], embedder: Embedder, cacheDir: string): Promise<Float32Array[]> {
  if (tasks.length === 0) return [];
  const rows = await derived(cacheDir, contentKey([embedder.id, ...tasks]), async () => {
    const vectors: number[][] = [];
    for (const task of tasks) vectors.push([...(await embedder.embed(task))]);
    return Float32Array.from(vectors.flat());
  });
  const size = rows.length / tasks.length;
  return tasks.map((_, row) => rows.subarray(row * size, (row + 1) * size));
}

/** The nearest examples vote on a task's tier, on top of a linear model that is fitted to all of them. */
export async function embeddingScorer(
  embedder: Embedder,
  cacheDir: string,
  tiers: readonly string[],
  own: readonly Labelled[],
): Promise<Scorer> {
  const cues = parseCues(await readSet('cues'));
  const examples = [...own, ...(await shippedExamples(tiers))];
  const tasks = examples.map(({ task }) => excerpt(task));
  const labels = examples.map(({ tier }) => tiers.indexOf(tier));
  // Embedded apart, so that a change to the user's examples leaves the shipped ones in the cache.
  const vectors = [
    ...(await embedAll(tasks.slice(0, own.length), embedder, cacheDir)),
    ...(await embedAll(tasks.slice(own.length), embedder, cacheDir)),
  ];
  const samples = vectors.map((vector, row) => ({
    features: featuresOf(tasks[row] as string, vector, cues),
    label: labels[row] as number,
  }));
  const model = await LinearModel.fit(tiers.length, samples);
  const nearest = new NearestVectors(vectors);

  return async (task) => {
    const vector = await embedder.embed(task);
    const neighbors = nearest.find(vector, NEIGHBORS);
    if ((neighbors[0]?.similarity ?? 0) < LEAST_SIMILARITY) return [];
    const odds = model.predict(featuresOf(task, vector, cues)).map(Math.log);
    for (const { row, similarity } of neighbors) {
      const closeness = Math.max(0, similarity - CLOSE_SIMILARITY) / (1 - CLOSE_SIMILARITY);
      const label = labels[row] as number;
      odds[label] = (odds[label] as number) + closeness ** 2 * (row < own.length ? VOTE.own : VOTE.shipped);
    }
    return tiers.map((tier, at) => ({ tier, score: odds[at] as number }));
  };
}
