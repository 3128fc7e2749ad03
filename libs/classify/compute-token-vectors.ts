// A program: it writes the table of the model in the folder that it is given to standard output.
import { loadOnnxModel, type OnnxModel } from './onnx-model.ts';
import { principalComponents } from './principal-components.ts';
import { STATIC_DIMENSIONS } from './token-vectors.ts';
import { addRow, dot, normalize } from './vectors.ts';

const TOKENS_PER_RUN = 128;
const PCA_SAMPLES = 4000;

async function computeTable(model: OnnxModel): Promise<Float32Array> {
  const { vocabulary } = model;
  const [start, end] = model.encode('') as [number, number];
  const ids = [...vocabulary].filter(([token]) => /^(##)?[a-z]+$/.test(token)).map(([, id]) => id);
  const vectors: Float32Array[] = [];
  for (let done = 0; done < ids.length; done += TOKENS_PER_RUN) {
    vectors.push(...(await model.run(ids.slice(done, done + TOKENS_PER_RUN).map((id) => [start, id, end]))));
  }

  const mean = new Float32Array(vectors[0]?.length ?? 0);
  for (const vector of vectors) addRow(mean, vector, 0, 1 / vectors.length);
  for (const vector of vectors) addRow(vector, mean, 0, -1);
  // The vocabulary is in order of frequency, so the directions that are kept are those of common words.
  const basis = principalComponents(vectors.slice(0, PCA_SAMPLES), STATIC_DIMENSIONS);

  const table = new Float32Array(vocabulary.size * STATIC_DIMENSIONS);
  for (const [index, vector] of vectors.entries()) {
    const start = (ids[index] as number) * STATIC_DIMENSIONS;
    const row = table.subarray(start, start + STATIC_DIMENSIONS);
    for (let axis = 0; axis < STATIC_DIMENSIONS; axis++) row[axis] = dot(vector, basis, axis);
    normalize(row);
  }
  return table;
}

try {
  const table = await computeTable(await loadOnnxModel(process.argv[2] as string));
  process.stdout.write(Buffer.from(table.buffer));
} catch (error) {
  process.stderr.write((error as Error).message);
  process.exitCode = 1;
}
