import type { Embedder } from './embedder.ts';
import type { OnnxModel } from './onnx-model.ts';

const MAX_TOKENS = 128;

/** Runs the model on every text. Of a long text it reads both ends. */
export function fullEmbedder(model: OnnxModel): Embedder {
  return {
    id: `full ${MAX_TOKENS} ${model.id}`,
    async embed(text) {
      const { ids } = model.tokenizer.encode(text);
      ids.splice(MAX_TOKENS / 2, ids.length - MAX_TOKENS);
      // One text a run: the quantized model scales a whole batch at once, so company would change a text's vector.
      return (await model.run([ids]))[0] as Float32Array;
    },
  };
}
