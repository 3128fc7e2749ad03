import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { contentKey } from './derived-cache.ts';
import { addRow, normalize } from './vectors.ts';

/** The embedding model. A run blocks its thread, so a server uses it in a worker. */
export interface OnnxModel {
  /** A hash of the model's files. */
  id: string;
  tokenizer: Tokenizer;
  /** One vector of length 1 for each row of token ids. All rows must be equally long. */
  run(rows: readonly number[][]): Promise<Float32Array[]>;
}

function parseFile(name: string, text: string): object {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${name} is not JSON`);
  }
}

export async function loadOnnxModel(modelDir: string): Promise<OnnxModel> {
  const weights = await readFile(join(modelDir, 'onnx', 'model_quantized.onnx'));
  const vocabulary = await readFile(join(modelDir, 'tokenizer.json'), 'utf8');
  const config = await readFile(join(modelDir, 'tokenizer_config.json'), 'utf8');
  const tokenizer = new Tokenizer(parseFile('tokenizer.json', vocabulary), parseFile('tokenizer_config.json', config));
  const session = await InferenceSession.create(weights, { intraOpNumThreads: 1, interOpNumThreads: 1 });

  async function run(rows: readonly number[][]): Promise<Float32Array[]> {
    const ids = BigInt64Array.from(rows.flat(), BigInt);
    const width = ids.length / rows.length;
    const tensor = (values: BigInt64Array): Tensor => new Tensor('int64', values, [rows.length, width]);
    const output = await session.run({
      input_ids: tensor(ids),
      attention_mask: tensor(new BigInt64Array(ids.length).fill(1n)),
      token_type_ids: tensor(new BigInt64Array(ids.length)),
    });
    const states = (output.last_hidden_state as Tensor).data as Float32Array;
    return rows.map((_, row) => {
      const sum = new Float32Array(states.length / ids.length);
      for (let token = 0; token < width; token++) addRow(sum, states, row * width + token, 1);
      return normalize(sum);
    });
  }

  return { id: contentKey([weights, vocabulary, config]), tokenizer, run };
}
