import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { serve } from '../common/thread.ts';
import type { ClassifierOptions } from './classifier.ts';
import { buildIndex, type ExampleIndex } from './example-index.ts';
import { fullEmbedder } from './full-embedder.ts';
import { type Classification, type ClassifierSettings, type Example, type Labels, UNKNOWN_LABELS } from './labels.ts';
import { loadOnnxModel, type OnnxModel } from './onnx-model.ts';
import { Reader } from './reader.ts';
import { starterExamples } from './starter.ts';
import { StaticEmbedder } from './static-embedder.ts';

const { modelDir, cacheDir } = workerData as ClassifierOptions;
let model: OnnxModel | undefined;
let reader: Reader | undefined;
let serving: { index: ExampleIndex; settings: ClassifierSettings } | undefined;

async function inspect(text: string): Promise<Classification> {
  if (!serving) throw new Error('The examples are not indexed yet.');
  const { index, settings } = serving;
  // Static vectors take a bounded fraction of a millisecond, so a limit on them could only ever measure the load.
  const startCpu = settings.vectors === 'full' ? process.cpuUsage() : undefined;
  const startMs = performance.now();
  const { task, difficulty, neighbors } = await index.classify(text, settings.k);
  const ms = performance.now() - startMs;
  if (startCpu && ms > settings.timeout_ms) {
    // Time spent waiting for a core is no computation.
    const { user, system } = process.cpuUsage(startCpu);
    if ((user + system) / 1000 > settings.timeout_ms) {
      return {
        ...UNKNOWN_LABELS,
        neighbors: [],
        ms,
        error: `It took longer than timeout_ms (${settings.timeout_ms}).`,
      };
    }
  }
  return { task, difficulty, neighbors, ms };
}

let turn: Promise<unknown> = Promise.resolve();

/** One text at a time, or a text's clock would run during the model's work on others. */
function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = turn.then(work);
  turn = result.catch(() => {});
  return result;
}

const api = {
  /** Answers with the number of examples in the new index. */
  async build(settings: ClassifierSettings, own: readonly Example[]): Promise<number> {
    model ??= await loadOnnxModel(modelDir);
    reader ??= await Reader.load(await StaticEmbedder.load(model, cacheDir));
    const embedder = settings.vectors === 'full' ? fullEmbedder(model) : undefined;
    const starter = settings.no_starter ? [] : await starterExamples();
    serving = { index: await buildIndex({ reader, embedder, own, starter, cacheDir }), settings };
    return serving.index.size;
  },

  inspect: (text: string): Promise<Classification> => inTurn(() => inspect(text)),

  classify: (texts: readonly string[]): Promise<Labels[]> =>
    inTurn(async () => {
      const labels: Labels[] = [];
      for (const text of texts) {
        const { task, difficulty } = await inspect(text);
        labels.push({ task, difficulty });
      }
      return labels;
    }),
};

export type WorkerApi = typeof api;

serve(parentPort as MessagePort, api);
