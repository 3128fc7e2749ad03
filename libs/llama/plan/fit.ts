import type { CacheType, ModelSettings } from '../../config/schemas/model-settings.ts';
import type { CacheLayer, ModelFacts } from '../gguf/facts.ts';
import { DEFAULT_SLOTS } from '../probe-command.ts';

const MIB = 2 ** 20;
const STEP_TOKENS = 4096;
const EMBEDDING_TOKENS = 8192;
const DEFAULT_UBATCH = 512;
const DRAFT_CACHE_BYTES = 1024 * MIB;
/** What the compute buffers grow by for each token of context, at the default physical batch size. */
const COMPUTE_BYTES_PER_TOKEN = 8192;

const BYTES_PER_ELEMENT: Record<CacheType, number> = {
  f32: 4,
  f16: 2,
  bf16: 2,
  q8_0: 34 / 32,
  q5_1: 24 / 32,
  q5_0: 22 / 32,
  q4_1: 20 / 32,
  q4_0: 18 / 32,
  iq4_nl: 18 / 32,
};

export interface CacheTypes {
  type_k: CacheType;
  type_v: CacheType;
}

export interface Fit extends CacheTypes {
  /** For all slots together. Absent where llama-server is left to choose. */
  ctx_size?: number;
  /** The memory that the model is expected to take with that context. */
  need_bytes: number;
  /** Absent where the memory is unknown. */
  room_bytes?: number;
}

export interface Subject {
  facts: ModelFacts;
  settings: ModelSettings;
  draft?: ModelFacts;
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const isEmbedding = ({ facts, settings }: Subject): boolean => settings.embedding ?? facts.embedding;

/** The physical batch size, unless it is the default. An input that llama-server cannot take in pieces must fit in one. */
export function ubatchOf(subject: Subject, contextTokens: number | undefined): number | undefined {
  const { facts, settings } = subject;
  const { args = [] } = settings;
  const pooling = args.findLast((_, at) => args[at - 1] === '--pooling') ?? facts.pooling;
  const takesWhole = isEmbedding(subject) && (!facts.causal || pooling === 'mean' || pooling === 'cls');
  return settings.ubatch ?? (takesWhole ? (settings.batch ?? contextTokens) : undefined);
}

function layerBytes({ k, v }: CacheLayer, { type_k, type_v }: CacheTypes): number {
  return k * BYTES_PER_ELEMENT[type_k] + v * BYTES_PER_ELEMENT[type_v];
}

/** What one token adds to the KV cache proper. */
export function cacheBytesPerToken({ cacheLayers }: ModelFacts, types: CacheTypes): number {
  return sum(cacheLayers.map((layer) => (layer.windowTokens ? 0 : layerBytes(layer, types))));
}

function bytesPerToken({ facts }: Subject, types: CacheTypes, ubatch: number): number {
  const compute = COMPUTE_BYTES_PER_TOKEN * Math.max(1, ubatch / DEFAULT_UBATCH);
  // A quantized cache is widened for attention, one layer at a time.
  const quantized = Math.min(BYTES_PER_ELEMENT[types.type_k], BYTES_PER_ELEMENT[types.type_v]) < 2;
  const widened = quantized ? 4 * Math.max(0, ...facts.cacheLayers.map(({ k, v }) => k + v)) : 0;
  return cacheBytesPerToken(facts, types) + 2 * facts.indexerElements + compute + widened;
}

/** The memory that does not grow with the context. */
function fixedBytes({ facts, settings, draft }: Subject, types: CacheTypes, ubatch: number): number {
  const { cpu_layers = 0, cache_mib = 0 } = settings.moe ?? {};
  const inRam = sum(facts.expertBytes.slice(0, cpu_layers < 0 ? undefined : cpu_layers));
  const sequences = settings.parallel ?? DEFAULT_SLOTS;
  const windows = facts.cacheLayers.map((layer) =>
    layer.windowTokens ? layerBytes(layer, types) * (layer.windowTokens * sequences + ubatch) : 0,
  );
  const drafting = draft ? draft.weightBytes + DRAFT_CACHE_BYTES : 0;
  return facts.weightBytes - inRam + cache_mib * MIB + drafting + facts.recurrentBytes * sequences + sum(windows);
}

function choicesOfTypes({ fit, kv_cache = {} }: ModelSettings): CacheTypes[] {
  const { type_k, type_v } = kv_cache;
  if (fit !== 'context' || type_k || type_v) return [{ type_k: type_k ?? 'f16', type_v: type_v ?? 'f16' }];
  return (['f16', 'q8_0', 'q4_0'] as const).map((type) => ({ type_k: type, type_v: type }));
}

/** Chooses the context, and under `fit: context` the cache types, for a model that has `roomBytes` to itself. */
export function fitContext(subject: Subject, roomBytes: number | undefined): Fit {
  const { facts, settings } = subject;
  const slots = settings.parallel ?? 1;
  const given = settings.ctx_size ?? (isEmbedding(subject) ? EMBEDDING_TOKENS : undefined);
  const target = given ?? (facts.nativeTokens && facts.nativeTokens * slots);
  const ubatch = ubatchOf(subject, given && Math.min(given / slots, facts.nativeTokens ?? Infinity)) ?? DEFAULT_UBATCH;
  const options = choicesOfTypes(settings).map((types) => {
    const [fixed, perToken] = [fixedBytes(subject, types, ubatch), bytesPerToken(subject, types, ubatch)];
    return { types, fixed, perToken, tokens: ((roomBytes ?? Infinity) - fixed) / perToken };
  });
  const { types, fixed, perToken, tokens } =
    options.find((option) => option.tokens >= (target ?? 0)) ?? options.reduce((a, b) => (b.tokens > a.tokens ? b : a));

  const shortened = slots * STEP_TOKENS * Math.max(1, Math.floor(tokens / slots / STEP_TOKENS));
  const fitted = target && roomBytes !== undefined ? Math.min(target, tokens < target ? shortened : target) : undefined;
  const ctx_size = given ?? fitted;
  return { ...types, ctx_size, need_bytes: Math.ceil(fixed + perToken * (ctx_size ?? 0)), room_bytes: roomBytes };
}
