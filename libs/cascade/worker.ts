import { type MessagePort, parentPort } from 'node:worker_threads';
import { fullEmbedder } from '../classify/full-embedder.ts';
import { loadOnnxModel } from '../classify/onnx-model.ts';
import { serve } from '../common/thread.ts';
import type { Scores } from '../routing/tiers/bayes.ts';
import type { Labelled } from '../routing/tiers/labelled.ts';
import { type Choice, embeddingScorer, type Scorer } from './embedding-scorer.ts';
import { EMBEDDED_TOKENS } from './features.ts';

let scorer: Scorer | undefined;

const api = {
  async build(modelDir: string, cacheDir: string, choice: Choice, own: readonly Labelled[]): Promise<void> {
    scorer = await embeddingScorer(fullEmbedder(await loadOnnxModel(modelDir), EMBEDDED_TOKENS), cacheDir, choice, own);
  },
  score: async (task: string): Promise<Scores> => scorer?.(task) ?? [],
};

export type WorkerApi = typeof api;

serve(parentPort as MessagePort, api);
