import { z } from 'zod';
import { argumentFault } from '../../llama/plan/flag-names.ts';
import { modelIdSchema, unsetIfEmpty } from './fields.ts';

const PRESETS = ['general', 'coding', 'agentic', 'writing'] as const;
const CACHE_TYPES = ['f32', 'f16', 'bf16', 'q8_0', 'q4_0', 'q4_1', 'iq4_nl', 'q5_0', 'q5_1'] as const;
const TYPES_WITH_DRAFT = ['draft-simple', 'draft-eagle3', 'draft-dflash', 'draft-dspark'] as const;
const NGRAM_TYPES = ['ngram-simple', 'ngram-map-k', 'ngram-map-k4v', 'ngram-mod', 'ngram-cache'] as const;

/** One of some words. Sibyl's files write an empty text for a choice that is not made. */
export function choice<const T extends string>(words: readonly T[]): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (value === '' ? undefined : value), z.enum(words).optional()).optional();
}

const between = (min: number, max: number): z.ZodOptional<z.ZodNumber> => z.number().min(min).max(max).optional();
const tokens = (min: number): z.ZodOptional<z.ZodInt> => z.int().min(min).max(64).optional();
const inOrder = (low?: number, high?: number): boolean => low === undefined || high === undefined || low <= high;
const batchSize = unsetIfEmpty(
  z
    .int()
    .min(0)
    .max(65_536)
    .refine((size) => size <= 0 || size >= 32, 'give 32 to 65536, or 0 for the default'),
);

const samplingSchema = z.strictObject({
  temperature: between(0, 5),
  top_k: z.int().min(0).max(1000).optional(),
  top_p: between(0, 1),
  min_p: between(0, 1),
  repeat_penalty: between(0, 5),
  presence_penalty: between(-2, 2),
});

const reasoningSchema = z
  .strictObject({
    var: z.enum(['reasoning_effort', 'enable_thinking', 'thinking']).describe("The chat template's variable."),
    value: z.string().regex(/^[\w-]{1,32}$/, 'use 1 to 32 letters, digits, _ and -'),
  })
  .refine((set) => set.var === 'reasoning_effort' || ['on', 'off'].includes(set.value), {
    path: ['value'],
    message: 'write on or off',
  });

const needsDraft = (types: readonly string[] = []): boolean => TYPES_WITH_DRAFT.some((type) => types.includes(type));

const speculativeSchema = z
  .strictObject({
    types: unsetIfEmpty(z.array(z.enum(['none', ...TYPES_WITH_DRAFT, 'draft-mtp', ...NGRAM_TYPES]))).describe(
      'The kinds of speculative decoding, tried in order.',
    ),
    draft_model: unsetIfEmpty(z.string().max(256)).describe('The id of another installed model.'),
    draft_max: tokens(1),
    draft_min: tokens(0),
    ngram_mod_min: tokens(1),
    ngram_mod_max: tokens(1),
  })
  .refine((set) => set.draft_model || !needsDraft(set.types), {
    path: ['draft_model'],
    message: `name an installed model, which ${TYPES_WITH_DRAFT.join(', ')} need`,
  })
  .refine((set) => !set.draft_model || needsDraft(set.types), {
    path: ['draft_model'],
    message: `remove it, or add one of ${TYPES_WITH_DRAFT.join(', ')} to types`,
  })
  .refine((set) => inOrder(set.draft_min, set.draft_max), { path: ['draft_min'], message: 'give at most draft_max' });

const moeSchema = z
  .strictObject({
    cpu_layers: unsetIfEmpty(z.int().min(-1).max(4096)).describe('Layers whose experts stay in RAM; -1 for all.'),
    cache_mib: unsetIfEmpty(z.int().min(0).max(1_048_576)).describe('A GPU cache for the experts in RAM.'),
  })
  .refine((set) => !set.cache_mib || set.cpu_layers, { path: ['cache_mib'], message: 'set moe.cpu_layers as well' });

const argumentSchema = z
  .string()
  .regex(/^[\w.,:=/+-]{1,4096}$/, 'use only letters, digits and _ . , : = / + -, with one word in each item')
  .superRefine((word, context) => {
    const message = argumentFault(word);
    if (message) context.addIssue({ code: 'custom', message });
  });

export const modelSettingsSchema = z
  .strictObject({
    layout: unsetIfEmpty(z.string().regex(/^(span|gpu:\d{1,3}|)$/, 'write span, or gpu:N such as gpu:0')).describe(
      '`span`, or `gpu:N` with N a position among the selected GPUs.',
    ),
    ctx_size: unsetIfEmpty(z.int().min(0)).describe('Tokens of context. Default: fitted to memory.'),
    fit: choice(['quality', 'context']).describe('What a fitted context keeps when memory is short.'),
    embedding: z.boolean().optional().describe('It is an embedding model. Default: as its file says.'),
    hidden: z.boolean().optional().describe('Leaves it out of model lists.'),
    preset: choice(PRESETS).describe('The sampling of a request that sets none.'),
    sampling: samplingSchema.optional().describe("Overrides the preset's values."),
    reasoning: reasoningSchema.optional().describe('The reasoning of a request that sets none.'),
    parallel: unsetIfEmpty(z.int().min(0).max(64)).describe('Requests at once. They divide the context.'),
    tensor_split: z
      .array(z.number().min(0))
      .max(64)
      .refine((shares) => shares.length === 0 || shares.some(Boolean), 'give some GPU a share above 0')
      .optional()
      .describe("Each GPU's share of the layers. Default: by the memory that each has left."),
    batch: batchSize.describe('The logical batch size.'),
    ubatch: batchSize.describe('The physical batch size.'),
    split_mode: choice(['layer', 'row']).describe('How a spanning model is split.'),
    kv_cache: z.strictObject({ type_k: choice(CACHE_TYPES), type_v: choice(CACHE_TYPES) }).optional(),
    speculative: speculativeSchema.optional(),
    moe: moeSchema.optional(),
    args: z.array(argumentSchema).max(256).optional().describe('Further flags for llama-server, a word each.'),
  })
  .refine((set) => inOrder(set.ubatch, set.batch), { path: ['ubatch'], message: 'give at most batch' });

export const modelSettingsFileSchema = z.record(modelIdSchema, modelSettingsSchema.prefault({}));

export type ModelSettings = z.output<typeof modelSettingsSchema>;
export type Sampling = z.output<typeof samplingSchema>;
export type Preset = (typeof PRESETS)[number];
export type CacheType = (typeof CACHE_TYPES)[number];
