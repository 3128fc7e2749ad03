import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GGMLQuantizationType, type GGUFTypedMetadata, GGUFValueType, serializeGgufMetadata } from '@huggingface/gguf';
import { q8Bytes, quantizeToQ8, widenBf16 } from './numbers.ts';
import { listTensors, type StoredTensor } from './safetensors.ts';

const ALIGNMENT_BYTES = 32;
const NORMAL_TOKEN = 1;
const CONTROL_TOKEN = 3;

const GGUF_NAMES: [safetensors: string, gguf: string][] = [
  ['model.embed_tokens', 'token_embd'],
  ['model.norm', 'output_norm'],
  ['model.layers', 'blk'],
  ['input_layernorm', 'attn_norm'],
  ['post_attention_layernorm', 'ffn_norm'],
  ['self_attn.q_proj', 'attn_q'],
  ['self_attn.k_proj', 'attn_k'],
  ['self_attn.v_proj', 'attn_v'],
  ['self_attn.o_proj', 'attn_output'],
  ['mlp.gate_proj', 'ffn_gate'],
  ['mlp.up_proj', 'ffn_up'],
  ['mlp.down_proj', 'ffn_down'],
];

interface ModelConfig {
  bos_token_id: number;
  eos_token_id: number;
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
}

interface Tokenizer {
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

interface GgufTensor {
  name: string;
  shape: number[];
  type: GGMLQuantizationType;
  bytes: number;
  encode(): Promise<Uint8Array>;
}

/**
 * Yields SmolLM2-135M-Instruct as a GGUF file, from the publisher's BF16 safetensors in `folder`.
 * llama.cpp's own converter would need PyTorch. This one knows no other model.
 */
export async function* convertToGguf(folder: string): AsyncGenerator<Uint8Array> {
  const config: ModelConfig = JSON.parse(await readFile(join(folder, 'config.json'), 'utf8'));
  const tokenizer: Tokenizer = JSON.parse(await readFile(join(folder, 'tokenizer.json'), 'utf8'));
  const weights = await open(join(folder, 'model.safetensors'));
  try {
    const tensors = (await listTensors(weights)).map((tensor) => toGgufTensor(tensor, config));
    const metadata = serializeGgufMetadata(describeModel(config, tokenizer, tensors.length), { alignment: 1 });
    const header = Buffer.concat([metadata, ...describeTensors(tensors)]);
    yield Buffer.concat([header], Math.ceil(header.length / ALIGNMENT_BYTES) * ALIGNMENT_BYTES);
    // Every tensor of this model is a multiple of the alignment long, so none needs padding.
    for (const tensor of tensors) yield await tensor.encode();
  } finally {
    await weights.close();
  }
}

/** Matrices are quantized, as a build for any x86 processor runs Q8_0 six times as fast as BF16. Norms must be F32. */
function toGgufTensor({ name: storedName, shape, read }: StoredTensor, config: ModelConfig): GgufTensor {
  const name = GGUF_NAMES.reduce((text, [from, to]) => text.replace(from, to), storedName);
  const valueCount = shape.reduce((product, size) => product * size);
  const readValues = async (): Promise<Float32Array> =>
    widenBf16(/attn_[qk]\./.test(name) ? interleaveHeads(await read(), config) : await read());
  const { F32, Q8_0 } = GGMLQuantizationType;
  return shape.length === 1
    ? { name, shape, type: F32, bytes: 4 * valueCount, encode: async () => new Uint8Array((await readValues()).buffer) }
    : { name, shape, type: Q8_0, bytes: q8Bytes(valueCount), encode: async () => quantizeToQ8(await readValues()) };
}

/** Rotary embedding pairs each row of a head with its twin in the other half; llama.cpp pairs neighbours. */
function interleaveHeads(matrix: Buffer, config: ModelConfig): Buffer {
  const rowBytes = 2 * config.hidden_size;
  const headRows = config.hidden_size / config.num_attention_heads;
  const rows = Array.from({ length: matrix.length / rowBytes }, (_, row) => {
    const inHead = row % headRows;
    const source = row - inHead + Math.floor(inHead / 2) + ((inHead % 2) * headRows) / 2;
    return matrix.subarray(source * rowBytes, (source + 1) * rowBytes);
  });
  return Buffer.concat(rows);
}

function describeModel(config: ModelConfig, tokenizer: Tokenizer, tensorCount: number): GGUFTypedMetadata {
  const { ARRAY, BOOL, FLOAT32, INT32, STRING, UINT32, UINT64 } = GGUFValueType;
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const controlIds = new Set(tokenizer.added_tokens.map(({ id }) => id));
  const tokenTypes = tokens.map((_, id) => (controlIds.has(id) ? CONTROL_TOKEN : NORMAL_TOKEN));

  return {
    version: { type: UINT32, value: 3 },
    tensor_count: { type: UINT64, value: BigInt(tensorCount) },
    // The serializer counts the pairs itself.
    kv_count: { type: UINT64, value: 0n },
    'general.architecture': { type: STRING, value: 'llama' },
    'general.name': { type: STRING, value: 'SmolLM2-135M-Instruct' },
    'llama.block_count': { type: UINT32, value: config.num_hidden_layers },
    'llama.context_length': { type: UINT32, value: config.max_position_embeddings },
    'llama.embedding_length': { type: UINT32, value: config.hidden_size },
    'llama.feed_forward_length': { type: UINT32, value: config.intermediate_size },
    'llama.attention.head_count': { type: UINT32, value: config.num_attention_heads },
    'llama.attention.head_count_kv': { type: UINT32, value: config.num_key_value_heads },
    'llama.attention.layer_norm_rms_epsilon': { type: FLOAT32, value: config.rms_norm_eps },
    'llama.rope.freq_base': { type: FLOAT32, value: config.rope_theta },
    'tokenizer.ggml.model': { type: STRING, value: 'gpt2' },
    'tokenizer.ggml.pre': { type: STRING, value: 'smollm' },
    'tokenizer.ggml.tokens': { type: ARRAY, subType: STRING, value: tokens },
    'tokenizer.ggml.token_type': { type: ARRAY, subType: INT32, value: tokenTypes },
    'tokenizer.ggml.merges': { type: ARRAY, subType: STRING, value: tokenizer.model.merges },
    'tokenizer.ggml.bos_token_id': { type: UINT32, value: config.bos_token_id },
    'tokenizer.ggml.eos_token_id': { type: UINT32, value: config.eos_token_id },
    'tokenizer.ggml.add_bos_token': { type: BOOL, value: false },
  };
}

/** GGUF's table of tensors: name, dimensions (innermost first), type, and offset from the first tensor's data. */
function* describeTensors(tensors: GgufTensor[]): Generator<Uint8Array> {
  const uint32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
  const uint64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    yield* [uint64(name.length), Buffer.from(name), uint32(shape.length), ...shape.toReversed().map(uint64)];
    yield* [uint32(type), uint64(offset)];
    offset += bytes;
  }
}
