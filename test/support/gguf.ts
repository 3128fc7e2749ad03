import { type GGUFTypedMetadata, GGUFValueType, serializeGgufMetadata } from '@huggingface/gguf';
import { factsOf, type Metadata } from '../../libs/llama/gguf/facts.ts';
import type { InstalledModel } from '../../libs/llama/gguf/library.ts';

export const GIB = 2 ** 30;

/** An architecture's fields go without their prefix. By default a token takes 128 KiB of f16 cache. */
export function metadataOf(fields: Metadata = {}): Metadata {
  const { architecture = 'llama', ...own } = fields;
  const all = {
    block_count: 32,
    context_length: 131_072,
    embedding_length: 4096,
    'attention.head_count': 32,
    'attention.head_count_kv': 8,
    ...own,
  };
  const prefixed = Object.entries(all).map(([key, value]) => [
    /^(general|tokenizer)\./.test(key) ? key : `${architecture}.${key}`,
    value,
  ]);
  return { 'general.architecture': architecture, ...Object.fromEntries(prefixed) };
}

export function installed(id: string, weightGib: number, fields: Metadata = {}): InstalledModel {
  const layerBytes = (weightGib * GIB) / 32;
  const kind = fields.expert_count ? 'ffn_up_exps' : 'ffn_up';
  const tensors = Array.from({ length: 32 }, (_, at) => ({ name: `blk.${at}.${kind}.weight`, bytes: layerBytes }));
  const facts = factsOf(metadataOf(fields), tensors);
  return { id, paths: [`/models/${id}.gguf`], bytes: weightGib * GIB, stamp: id, facts };
}

/** A well-formed file of two F32 tensors, which no server could run. */
export function ggufFile(fields: Metadata = {}, tensorBytes = 1024): Buffer {
  const { STRING, UINT32, UINT64 } = GGUFValueType;
  const typed = Object.entries(metadataOf(fields)).map(([key, value]) => [
    key,
    { value, type: typeof value === 'string' ? STRING : UINT32 },
  ]);
  const counts = {
    version: { type: UINT32, value: 3 },
    tensor_count: { type: UINT64, value: 2n },
    kv_count: { type: UINT64, value: 0n },
  };
  const uint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
  const uint64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
  const table = ['blk.0.ffn_up.weight', 'blk.1.ffn_up.weight'].flatMap((name, at) => [
    ...[uint64(name.length), Buffer.from(name), uint32(1), uint64(tensorBytes / 4)],
    ...[uint32(0), uint64(at * tensorBytes)],
  ]);
  const metadata = { ...counts, ...Object.fromEntries(typed) } as GGUFTypedMetadata;
  const header = Buffer.concat([serializeGgufMetadata(metadata, { alignment: 1 }), ...table]);
  const padded = Buffer.concat([header], Math.ceil(header.length / 32) * 32);
  return Buffer.concat([padded, Buffer.alloc(2 * tensorBytes, 'weights')]);
}
