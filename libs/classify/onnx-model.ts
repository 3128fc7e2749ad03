import '../common/no-onnx-telemetry.ts';
import { createHash } from 'node:crypto';
import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { contentKey } from './derived-cache.ts';
import { addRow, normalize } from './vectors.ts';

const READ_BYTES = 2 ** 18;

/** What is known of the embedding model without running it, which takes about 100 MB. */
export interface ModelFiles {
  dir: string;
  /** A hash of the files. */
  id: string;
  vocabulary: Map<string, number>;
}

/** The embedding model. A run blocks its thread, so a server uses it in a worker. */
export interface OnnxModel extends ModelFiles {
  encode(text: string): number[];
  /** One vector of length 1 for each row of token ids. All rows must be equally long. */
  run(rows: readonly number[][]): Promise<Float32Array[]>;
}

const weightsPath = (dir: string): string => join(dir, 'onnx', 'model_quantized.onnx');

async function readPart(dir: string, name: string): Promise<{ text: string; json: object }> {
  const text = await readFile(join(dir, name), 'utf8');
  try {
    return { text, json: JSON.parse(text) };
  } catch {
    throw new Error(`${name} is not JSON`);
  }
}

/** Through one buffer, as a stream's would stay in memory until the thread next collects garbage. */
async function hashFile(path: string): Promise<Buffer> {
  const [hash, buffer, file] = [createHash('sha256'), Buffer.alloc(READ_BYTES), await open(path)];
  try {
    for (;;) {
      const { bytesRead } = await file.read(buffer);
      if (bytesRead === 0) return hash.digest();
      hash.update(buffer.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}

export async function readModelFiles(dir: string): Promise<ModelFiles> {
  const weights = await hashFile(weightsPath(dir));
  const tokenizer = await readPart(dir, 'tokenizer.json');
  const config = await readPart(dir, 'tokenizer_config.json');
  const vocab = (tokenizer.json as { model?: { vocab?: Record<string, number> } }).model?.vocab;
  if (!vocab) throw new Error('tokenizer.json has no vocabulary');
  return { dir, id: contentKey([weights, tokenizer.text, config.text]), vocabulary: new Map(Object.entries(vocab)) };
}

export async function loadOnnxModel(dir: string): Promise<OnnxModel> {
  const files = await readModelFiles(dir);
  const { Tokenizer } = await import('@huggingface/tokenizers');
  const { InferenceSession, Tensor } = await import('onnxruntime-node');
  const tokenizer = new Tokenizer(
    (await readPart(dir, 'tokenizer.json')).json,
    (await readPart(dir, 'tokenizer_config.json')).json,
  );
  const session = await InferenceSession.create(weightsPath(dir), { intraOpNumThreads: 1, interOpNumThreads: 1 });

  async function run(rows: readonly number[][]): Promise<Float32Array[]> {
    const ids = BigInt64Array.from(rows.flat(), BigInt);
    const width = ids.length / rows.length;
    const shape = [rows.length, width];
    const output = await session.run({
      input_ids: new Tensor('int64', ids, shape),
      attention_mask: new Tensor('int64', new BigInt64Array(ids.length).fill(1n), shape),
      token_type_ids: new Tensor('int64', new BigInt64Array(ids.length), shape),
    });
    const states = output.last_hidden_state?.data as Float32Array;
    return rows.map((_, row) => {
      const sum = new Float32Array(states.length / ids.length);
      for (let token = 0; token < width; token++) addRow(sum, states, row * width + token, 1);
      return normalize(sum);
    });
  }

  return { ...files, encode: (text) => tokenizer.encode(text).ids, run };
}
