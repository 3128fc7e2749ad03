import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { contentKey } from './derived-cache.ts';
import type { Embedder } from './embedder.ts';
import { addRow, normalize } from './vectors.ts';

const MAX_TOKENS = 128;

/** Runs the ONNX model on every text. A run blocks its thread, so use it in a worker. */
export async function loadFullEmbedder(modelDir: string): Promise<Embedder> {
  const weights = await readFile(join(modelDir, 'onnx', 'model_quantized.onnx'));
  const vocabulary = await readFile(join(modelDir, 'tokenizer.json'), 'utf8');
  const config = await readFile(join(modelDir, 'tokenizer_config.json'), 'utf8');
  const tokenizer = new Tokenizer(JSON.parse(vocabulary), JSON.parse(config));
  const session = await InferenceSession.create(weights, { intraOpNumThreads: 1, interOpNumThreads: 1 });

  // One text a run: the quantized model scales a whole batch at once, so company would change a text's vector.
  async function embed(text: string): Promise<Float32Array> {
    const { ids } = tokenizer.encode(text);
    ids.splice(MAX_TOKENS / 2, ids.length - MAX_TOKENS);
    const tensor = (values: BigInt64Array): Tensor => new Tensor('int64', values, [1, ids.length]);
    const output = await session.run({
      input_ids: tensor(BigInt64Array.from(ids, BigInt)),
      attention_mask: tensor(new BigInt64Array(ids.length).fill(1n)),
      token_type_ids: tensor(new BigInt64Array(ids.length)),
    });
    const states = (output.last_hidden_state as Tensor).data as Float32Array;
    const sum = new Float32Array(states.length / ids.length);
    for (let token = 0; token < ids.length; token++) addRow(sum, states, token, 1);
    return normalize(sum);
  }

  return { id: contentKey(['full', weights, vocabulary]), dimensions: (await embed('')).length, embed };
}
