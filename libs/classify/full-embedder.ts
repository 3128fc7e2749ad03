import type { Embedder } from './embedder.ts';
import type { OnnxModel } from './onnx-model.ts';

const MAX_TOKENS = 128;

/** Runs the model on every text. Of a long text it reads both ends. */
export function fullEmbedder(model: OnnxModel, maxTokens = MAX_TOKENS): Embedder {
  return {
    id: `full ${maxTokens} ${model.id}`,
    async embed(text) {
      const ids = model.encode(text);
      ids.splice(maxTokens / 2, ids.length - maxTokens);
      // One text a run: the quantized model scales a whole batch at once, so company would change a text's vector.
      return (await model.run([ids]))[0] as Float32Array;
    },
  };
}
