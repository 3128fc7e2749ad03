import { contentKey, derived } from './derived-cache.ts';
import type { Embedder } from './embedder.ts';
import { excerpt } from './excerpt.ts';
import { type Classification, DIFFICULTIES, type Example, type Neighbor, TASKS, UNKNOWN_LABELS } from './labels.ts';
import { dot } from './vectors.ts';

export interface ExampleIndex {
  size: number;
  classify(text: string, k: number): Promise<Omit<Classification, 'ms'>>;
}

function vote<Label>(labels: readonly Label[], neighbors: Neighbor[], of: (neighbor: Neighbor) => Label): Label {
  const scores = labels.map((label) => neighbors.reduce((sum, n) => sum + (of(n) === label ? n.similarity : 0), 0));
  return labels[scores.lastIndexOf(Math.max(...scores))] as Label;
}

export async function buildIndex(embedder: Embedder, examples: Example[], cacheDir: string): Promise<ExampleIndex> {
  const texts = examples.map(({ text }) => excerpt(text));
  const matrix = await derived(cacheDir, contentKey([embedder.id, ...texts]), async () => {
    const rows = new Float32Array(texts.length * embedder.dimensions);
    for (const [row, text] of texts.entries()) rows.set(await embedder.embed(text), row * embedder.dimensions);
    return rows;
  });
  return {
    size: examples.length,
    async classify(text, k) {
      if (text === '' || examples.length === 0) return { ...UNKNOWN_LABELS, neighbors: [] };
      const vector = await embedder.embed(text);
      const neighbors = examples
        .map((example, row) => ({ ...example, similarity: dot(vector, matrix, row) }))
        .sort((a, b) => b.similarity - a.similarity)
        .slice(0, k);
      return {
        task: vote(TASKS, neighbors, ({ task }) => task),
        difficulty: vote(DIFFICULTIES, neighbors, ({ difficulty }) => difficulty),
        neighbors,
      };
    },
  };
}
