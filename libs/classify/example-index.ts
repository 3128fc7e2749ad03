import { setImmediate } from 'node:timers/promises';
import { contentKey, derived } from './derived-cache.ts';
import type { Embedder } from './embedder.ts';
import { type Classification, DIFFICULTIES, type Example, TASKS, UNKNOWN_LABELS } from './labels.ts';
import { LinearModel } from './linear-model.ts';
import { NearestVectors } from './nearest.ts';
import type { Reader, Reading } from './reader.ts';
import type { Word } from './static-embedder.ts';
import { elect, voteWeight } from './vote.ts';

const EXAMPLES_BETWEEN_PAUSES = 100;
/** A text is unlike any example if its nearest is further than this, or less far but few of its words are familiar. */
const LEAST_SIMILARITY = 0.2;
/** The starter teaches the linear model what requests look like at large. Without it, only nearness counts. */
const LEAST_SIMILARITY_WITHOUT_STARTER = 0.45;
const SURE_SIMILARITY = 0.6;
const LEAST_FAMILIAR_SHARE = 0.15;

export interface IndexSource {
  reader: Reader;
  /** Gives the vectors in place of the reader's static ones. */
  embedder?: Embedder;
  /** The examples' vectors, the user's first, where they come from elsewhere. `classify` then needs each text's too. */
  vectors?: readonly Float32Array[];
  own: readonly Example[];
  starter: readonly Example[];
  cacheDir: string;
}

export interface ExampleIndex {
  size: number;
  classify(text: string, k: number, vector?: Float32Array): Promise<Omit<Classification, 'ms'>>;
}

async function readAll(examples: readonly Example[], { reader, embedder, cacheDir }: IndexSource): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const { text } of examples) {
    if (readings.push(reader.read(text)) % EXAMPLES_BETWEEN_PAUSES === 0) await setImmediate();
  }
  if (!embedder || readings.length === 0) return readings;

  const texts = readings.map(({ text }) => text);
  const rows = await derived(cacheDir, contentKey([embedder.id, ...texts]), async () => {
    const vectors: number[][] = [];
    for (const text of texts) vectors.push([...(await embedder.embed(text))]);
    return Float32Array.from(vectors.flat());
  });
  const size = rows.length / texts.length;
  for (const [row, { features }] of readings.entries()) features.vector = rows.subarray(row * size, (row + 1) * size);
  return readings;
}

/** The share of a text's words that the model, the glossary or an example has. Bare arithmetic is familiar. */
function familiarShare(words: readonly Word[], seen: ReadonlySet<number>): number {
  const spelled = words.filter(({ type }) => type === 'known' || type === 'strange');
  if (spelled.length === 0) return Number(words.some(({ type }) => type === 'number'));
  return spelled.filter(({ id, type }) => type === 'known' || seen.has(id)).length / spelled.length;
}

/**
 * The nearest examples vote on a text's labels. So does a linear model fitted to all the examples, which decides
 * where no example is close.
 */
export async function buildIndex(source: IndexSource): Promise<ExampleIndex> {
  const { reader, embedder, own, starter } = source;
  const examples = [...own, ...starter];
  // Read apart, so that a change to the user's examples leaves the starter's vectors in the cache.
  const readings = [...(await readAll(own, source)), ...(await readAll(starter, source))];
  for (const [row, vector] of source.vectors?.entries() ?? []) (readings[row] as Reading).features.vector = vector;
  const fit = (labels: readonly string[], field: 'task' | 'difficulty'): Promise<LinearModel> =>
    LinearModel.fit(
      labels.length,
      readings.map(({ features }, row) => ({ features, label: labels.indexOf((examples[row] as Example)[field]) })),
    );
  const taskModel = await fit(TASKS, 'task');
  const difficultyModel = await fit(DIFFICULTIES, 'difficulty');
  const nearest = new NearestVectors(readings.map(({ features }) => features.vector));
  const leastSimilarity = starter.length > 0 ? LEAST_SIMILARITY : LEAST_SIMILARITY_WITHOUT_STARTER;
  const seen = new Set(readings.flatMap(({ words }) => words.map(({ id }) => id)));

  async function classify(text: string, k: number, vector?: Float32Array): Promise<Omit<Classification, 'ms'>> {
    const { features, words, text: asked } = reader.read(text);
    if (words.length === 0) return { ...UNKNOWN_LABELS, neighbors: [] };
    if (vector) features.vector = vector;
    else if (embedder) features.vector = await embedder.embed(asked);

    const matches = nearest.find(features.vector, k);
    const neighbors = matches.map(({ row, similarity }) => {
      const { text, task, difficulty } = examples[row] as Example;
      return { text, task, difficulty, similarity };
    });
    const closest = matches[0]?.similarity ?? 0;
    if (closest < leastSimilarity || (closest < SURE_SIMILARITY && familiarShare(words, seen) < LEAST_FAMILIAR_SHARE)) {
      return { ...UNKNOWN_LABELS, neighbors };
    }
    const weights = matches.map(({ row, similarity }) => voteWeight(similarity, row < own.length));
    return {
      task: elect(
        TASKS,
        taskModel.predict(features),
        neighbors.map(({ task }) => task),
        weights,
      ),
      difficulty: elect(
        DIFFICULTIES,
        difficultyModel.predict(features),
        neighbors.map(({ difficulty }) => difficulty),
        weights,
      ),
      neighbors,
    };
  }

  return { size: examples.length, classify };
}
