import type { Sampling } from '../../config/schemas/model-settings.ts';
import { type ReasoningControl, readReasoningControl } from './reasoning.ts';

export type Metadata = Readonly<Record<string, unknown>>;

export interface Tensor {
  name: string;
  bytes: number;
}

/** The elements that one token adds to a layer's cache. */
export interface CacheLayer {
  k: number;
  v: number;
  /** Set where the layer keeps only this many of the latest tokens. */
  windowTokens?: number;
}

/** What a model's GGUF files say of it. */
export interface ModelFacts {
  name: string;
  architecture: string;
  /** The context that it was trained for. */
  nativeTokens?: number;
  embedding: boolean;
  /** How an embedding is made of its tokens' states, as `--pooling` names it. */
  pooling?: string;
  /** False for an encoder. */
  causal: boolean;
  experts: number;
  sampling: Sampling;
  reasoning: ReasoningControl;
  cacheLayers: CacheLayer[];
  /** Elements for each token in the index of sparse attention, over all layers. */
  indexerElements: number;
  /** The state that recurrent layers keep for one sequence. */
  recurrentBytes: number;
  /** The weights that llama.cpp puts on a GPU. */
  weightBytes: number;
  /** The part of them that is experts, by layer. */
  expertBytes: number[];
}

const MAX_LAYERS = 4096;
const F32_BYTES = 4;
const POOLINGS = ['none', 'mean', 'cls', 'last', 'rank'];

/** Every nth layer sees the whole context. llama.cpp knows this by architecture, where the file does not say. */
const FULL_LAYER_PERIODS = new Map(Object.entries({ gemma2: 2, gemma3: 6, gemma3n: 5, 'gpt-oss': 2, cohere2: 4 }));

/** A field of the architecture, which may be one value or a list with one for each layer. Absent is 0. */
type Read = (key: string, layer?: number) => number;

function cacheLayer(read: Read, layer: number, windowed: boolean): CacheLayer | undefined {
  const interval = read('full_attention_interval');
  const heads = read('attention.head_count_kv', layer);
  if (heads === 0 || (interval > 0 && (layer + 1) % interval !== 0)) return undefined;
  const headSize = read('embedding_length') / (read('attention.head_count', layer) || heads);
  const size = (key: string): number => (windowed && read(`${key}_swa`)) || read(key) || headSize;
  return {
    k: heads * size('attention.key_length'),
    // Latent attention reads its values out of the keys.
    v: read('attention.key_length_mla') ? 0 : heads * size('attention.value_length'),
    windowTokens: (windowed && read('attention.sliding_window')) || undefined,
  };
}

function recurrentElements(read: Read): number {
  const [inner, state] = [read('ssm.inner_size'), read('ssm.state_size')];
  return Math.max(0, read('ssm.conv_kernel') - 1) * (inner + 2 * read('ssm.group_count') * state) + state * inner;
}

function samplingOf(metadata: Metadata): Sampling {
  const keys = { temperature: 'temp', top_k: 'top_k', top_p: 'top_p', min_p: 'min_p' };
  const entries = Object.entries(keys).flatMap(([field, key]) => {
    const value = metadata[`general.sampling.${key}`];
    // Stored in 32 bits, 0.6 reads as 0.6000000238.
    return typeof value === 'number' && value >= 0 ? [[field, Number(value.toFixed(4))]] : [];
  });
  return Object.fromEntries(entries);
}

function weightsOf(tensors: readonly Tensor[], layers: number): Pick<ModelFacts, 'weightBytes' | 'expertBytes'> {
  // The input embeddings stay in RAM, unless they double as the output layer.
  const hasOutput = tensors.some(({ name }) => name === 'output.weight');
  const expertBytes = new Array<number>(layers).fill(0);
  let weightBytes = 0;
  for (const { name, bytes } of tensors) {
    if (name === 'per_layer_token_embd.weight' || (hasOutput && name === 'token_embd.weight')) continue;
    weightBytes += bytes;
    const layer = Number(/^blk\.(\d+)\.ffn_\w+_(?:ch)?exps\./.exec(name)?.[1]);
    if (layer < layers) expertBytes[layer] = (expertBytes[layer] ?? 0) + bytes;
  }
  return { weightBytes, expertBytes };
}

export function factsOf(metadata: Metadata, tensors: readonly Tensor[]): ModelFacts {
  const text = (key: string): string => (typeof metadata[key] === 'string' ? metadata[key] : '');
  const architecture = text('general.architecture');
  const field = (key: string): unknown => metadata[`${architecture}.${key}`];
  const read: Read = (key, layer = 0) => {
    // Without grouped queries a file gives only one count of heads.
    const value = field(key) ?? (key === 'attention.head_count_kv' ? field('attention.head_count') : 0);
    const own = Array.isArray(value) ? value[layer] : value;
    return typeof own === 'object' ? 0 : Math.min(Math.max(0, Number(own) || 0), 2 ** 32);
  };
  const pattern = 'attention.sliding_window_pattern';
  const period = read(pattern) || FULL_LAYER_PERIODS.get(architecture) || 1;
  const isWindowed = (layer: number): boolean =>
    Array.isArray(field(pattern)) ? read(pattern, layer) > 0 : (layer + 1) % period !== 0;

  const layers = Math.min(Math.floor(read('block_count')), MAX_LAYERS);
  const withState = Math.max(0, layers - read('nextn_predict_layers') - read('attention.shared_kv_layers'));
  const cacheLayers = Array.from({ length: withState }, (_, at) => cacheLayer(read, at, isWindowed(at)) ?? []).flat();
  return {
    name: text('general.name').slice(0, 200),
    architecture: architecture.slice(0, 200),
    nativeTokens: read('context_length') || undefined,
    embedding: read('pooling_type') > 0,
    pooling: POOLINGS[read('pooling_type')],
    causal: field('attention.causal') !== false,
    experts: read('expert_count'),
    sampling: samplingOf(metadata),
    reasoning: readReasoningControl(text('tokenizer.chat_template')),
    cacheLayers,
    indexerElements: read('attention.indexer.key_length') * cacheLayers.length,
    recurrentBytes: (withState - cacheLayers.length) * recurrentElements(read) * F32_BYTES,
    ...weightsOf(tensors, layers),
  };
}
