import { readFile } from 'node:fs/promises';
import { contentKey, derived } from '../classify/derived-cache.ts';
import type { Embedder } from '../classify/embedder.ts';
import { excerpt } from '../classify/excerpt.ts';
import type { Features } from '../classify/features.ts';
import { LinearModel, type Sample } from '../classify/linear-model.ts';
import { NearestVectors } from '../classify/nearest.ts';
import { packagePath } from '../common/package-path.ts';
import type { Scores } from '../routing/tiers/bayes.ts';
import type { Labelled } from '../routing/tiers/labelled.ts';
import { featuresOf, parseCues, requestIn, stemsOf } from './features.ts';
import { fitWording, NO_VECTOR } from './wording.ts';

const SHIPPED_TIERS = ['haiku', 'sonnet', 'opus'];
const NEIGHBORS = 5;
/** Below either of these, a task is of a kind or in a language that the examples say nothing about. */
const LEAST_SIMILARITY = 0.2;
const LEAST_FAMILIAR_SHARE = 0.4;
/** A neighbour adds to the log odds of its tier: nothing at this similarity, and the full weight at 1. */
const SHIPPED_VOTE = { from: 0.3, weight: 3 };
/** The user's own examples decide, but only for tasks that are much like them. */
const OWN_VOTE = { from: 0.6, weight: 40 };
/** Too low a tier does more harm than too high a one, so the log odds rise by this much with each rank. */
const CAUTION = 0.4;

export type Scorer = (task: string) => Promise<Scores>;

export interface Choice {
  /** From the lowest to the highest. */
  tiers: readonly string[];
  minMargin: number;
}

interface Embedded extends Labelled {
  vector: Float32Array;
}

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

async function embedAll(examples: readonly Labelled[], embedder: Embedder, cacheDir: string): Promise<Embedded[]> {
  if (examples.length === 0) return [];
  const tasks = examples.map(({ task }) => requestIn(excerpt(task)));
  const rows = await derived(cacheDir, contentKey([embedder.id, ...tasks]), async () => {
    const vectors: number[][] = [];
    for (const task of tasks) vectors.push([...(await embedder.embed(task))]);
    return Float32Array.from(vectors.flat());
  });
  const size = rows.length / tasks.length;
  return examples.map(({ tier }, row) => ({
    tier,
    task: tasks[row] as string,
    vector: rows.subarray(row * size, (row + 1) * size),
  }));
}

/**
 * The nearest examples vote on a task's tier, on top of a linear model that is fitted to all of them. A vector takes
 * milliseconds, so `embed` is called only for a task whose wording leaves doubt.
 */
export async function fitScorer(
  { tiers, minMargin }: Choice,
  embed: Embedder['embed'],
  shipped: readonly Embedded[],
  own: readonly Embedded[] = [],
): Promise<Scorer> {
  const cues = parseCues(await readSet('cues'));
  const examples = [...own, ...shipped];
  const samples = examples.map(({ task, tier, vector }) => ({
    features: featuresOf(task, vector, cues),
    label: tiers.indexOf(tier),
  }));
  const model = await LinearModel.fit(tiers.length, samples);
  // Only a vector shows whether a task is like one of the user's examples.
  const wording = own.length === 0 ? await fitWording(tiers.length, samples, minMargin) : undefined;
  const nearest = new NearestVectors(examples.map(({ vector }) => vector));
  const familiar = new Set(examples.flatMap(({ task }) => stemsOf(task)));

  function oddsByMeaning(features: Features): number[] {
    const neighbors = nearest.find(features.vector, NEIGHBORS);
    if ((neighbors[0]?.similarity ?? 0) < LEAST_SIMILARITY) return [];
    const odds = model.predict(features).map(Math.log);
    for (const { row, similarity } of neighbors) {
      const { from, weight } = row < own.length ? OWN_VOTE : SHIPPED_VOTE;
      const closeness = Math.max(0, similarity - from) / (1 - from);
      const { label } = samples[row] as Sample;
      odds[label] = (odds[label] as number) + closeness ** 2 * weight;
    }
    return odds;
  }

  return async (task) => {
    const stems = stemsOf(task);
    if (stems.filter((stem) => familiar.has(stem)).length < LEAST_FAMILIAR_SHARE * stems.length || stems.length === 0)
      return [];
    const features = featuresOf(task, NO_VECTOR, cues);
    let odds = wording?.(features, stems.length);
    if (!odds) {
      features.vector = await embed(task);
      odds = oddsByMeaning(features);
    }
    return odds.map((score, at) => ({ tier: tiers[at] as string, score: score + CAUTION * at }));
  };
}

export async function embeddingScorer(
  embedder: Embedder,
  cacheDir: string,
  choice: Choice,
  own: readonly Labelled[],
): Promise<Scorer> {
  // Embedded apart, so that a change to the user's examples leaves the shipped ones in the cache.
  const shipped = await embedAll(await shippedExamples(choice.tiers), embedder, cacheDir);
  const score = await fitScorer(
    choice,
    (task) => embedder.embed(task),
    shipped,
    await embedAll(own, embedder, cacheDir),
  );
  return (task) => score(requestIn(task));
}
