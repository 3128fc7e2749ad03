import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { inTurn } from '../common/in-turn.ts';
import { serve } from '../common/thread.ts';
import type { ClassifierOptions } from './classifier.ts';
import type { Embedder } from './embedder.ts';
import { buildIndex, type ExampleIndex } from './example-index.ts';
import { fullEmbedder } from './full-embedder.ts';
import { type Classification, type ClassifierSettings, type Example, type Labels, UNKNOWN_LABELS } from './labels.ts';
import { loadOnnxModel, readModelFiles } from './onnx-model.ts';
import { Reader } from './reader.ts';
import { starterExamples } from './starter.ts';
import { StaticEmbedder } from './static-embedder.ts';

const { modelDir, cacheDir } = workerData as ClassifierOptions;
let full: Embedder | undefined;
let reader: Reader | undefined;
let serving: { index: ExampleIndex; settings: ClassifierSettings } | undefined;
/** On the vectors of a node's model. The one before stays, for the texts that it has embedded already. */
let onNode: { id: number; index: ExampleIndex; k: number }[] = [];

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

/** One text at a time, or a text's clock would run during the model's work on others. */
const oneAtATime = inTurn();

const starterOf = async ({ no_starter }: ClassifierSettings): Promise<Example[]> =>
  no_starter ? [] : starterExamples();

const api = {
  /** Answers with the number of examples in the new index. */
  async build(settings: ClassifierSettings, own: readonly Example[]): Promise<number> {
    reader ??= await Reader.load(await StaticEmbedder.load(await readModelFiles(modelDir), cacheDir));
    if (settings.vectors === 'full') full ??= fullEmbedder(await loadOnnxModel(modelDir));
    const embedder = settings.vectors === 'full' ? full : undefined;
    const starter = await starterOf(settings);
    serving = { index: await buildIndex({ reader, embedder, own, starter, cacheDir }), settings };
    return serving.index.size;
  },

  inspect: (text: string): Promise<Classification> => oneAtATime(() => inspect(text)),

  classify: (texts: readonly string[]): Promise<Labels[]> =>
    oneAtATime(async () => {
      const labels: Labels[] = [];
      for (const text of texts) {
        const { task, difficulty } = await inspect(text);
        labels.push({ task, difficulty });
      }
      return labels;
    }),

  /** What each text asks, which is the part to embed. */
  asked: async (texts: readonly string[]): Promise<string[]> => texts.map((text) => reader?.read(text).text || text),

  async buildOnNode(
    id: number,
    settings: ClassifierSettings,
    own: readonly Example[],
    vectors: Float32Array[],
  ): Promise<void> {
    const index = await buildIndex({
      reader: reader as Reader,
      vectors,
      own,
      starter: await starterOf(settings),
      cacheDir,
    });
    onNode = [{ id, index, k: settings.k }, ...onNode.slice(0, 1)];
  },

  async classifyOnNode(
    id: number,
    texts: readonly string[],
    vectors: Float32Array[],
  ): Promise<Omit<Classification, 'ms'>[]> {
    const found = onNode.find((built) => built.id === id);
    if (!found) throw new Error('its index is gone');
    return Promise.all(texts.map((text, at) => found.index.classify(text, found.k, vectors[at])));
  },
};

export type WorkerApi = typeof api;

serve(parentPort as MessagePort, api);
