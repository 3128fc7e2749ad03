import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { ClassifierOptions } from './classifier.ts';
import type { Embedder } from './embedder.ts';
import { buildIndex, type ExampleIndex } from './example-index.ts';
import { loadFullEmbedder } from './full-embedder.ts';
import { type Classification, type ClassifierSettings, type Example, type Labels, UNKNOWN_LABELS } from './labels.ts';
import { starterExamples } from './starter.ts';
import { serve } from './thread.ts';

const { modelDir, cacheDir } = workerData as ClassifierOptions;
let embedder: Embedder | undefined;
let serving: { index: ExampleIndex; settings: ClassifierSettings } | undefined;

async function inspect(text: string): Promise<Classification> {
  if (!serving) throw new Error('The examples are not indexed yet.');
  const { index, settings } = serving;
  const startMs = performance.now();
  const startCpu = process.cpuUsage();
  const result = await index.classify(text, settings.k);
  const ms = performance.now() - startMs;
  const { user, system } = process.cpuUsage(startCpu);
  // Time spent waiting for a core is no computation, and must not change a label.
  if (Math.min(ms, (user + system) / 1000) <= settings.timeout_ms) return { ...result, ms };
  return { ...UNKNOWN_LABELS, neighbors: [], ms, error: `It took longer than timeout_ms (${settings.timeout_ms}).` };
}

const api = {
  inspect,

  /** Answers with the number of examples in the new index. */
  async build(settings: ClassifierSettings, own: readonly Example[]): Promise<number> {
    embedder ??= await loadFullEmbedder(modelDir);
    const examples = [...own, ...(settings.no_starter ? [] : await starterExamples())];
    serving = { index: await buildIndex(embedder, examples, cacheDir), settings };
    return serving.index.size;
  },

  async classify(texts: readonly string[]): Promise<Labels[]> {
    const labels: Labels[] = [];
    for (const text of texts) {
      const { task, difficulty } = await inspect(text);
      labels.push({ task, difficulty });
    }
    return labels;
  },
};

export type WorkerApi = typeof api;

serve(parentPort as MessagePort, api);
