import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { packagePath } from '../common/package-path.ts';
import { contentKey, derived } from './derived-cache.ts';
import type { ModelFiles } from './onnx-model.ts';

export const STATIC_DIMENSIONS = 128;
/** Raise it with any change to how the table is computed, as caches hold the old one. */
const TABLE_VERSION = 1;

/** In another process, because one that has run the model never gives that memory back. */
async function computeApart({ dir, vocabulary }: ModelFiles): Promise<Float32Array> {
  const table = new Float32Array(vocabulary.size * STATIC_DIMENSIONS);
  const child = spawn(process.execPath, [packagePath('dist', 'libs', 'classify', 'compute-token-vectors.js'), dir]);
  const bytes = Buffer.from(table.buffer);
  let filled = 0;
  child.stdout.on('data', (chunk: Buffer) => {
    filled += chunk.copy(bytes, filled);
  });
  const [[code, signal], cause] = await Promise.all([once(child, 'close'), text(child.stderr)]);
  if (code !== 0) throw new Error(cause || `computing the word vectors ended with ${signal ?? code}`);
  return table;
}

/**
 * What the model makes of each token alone, one row for each token id. Only tokens of the letters a to z have a vector.
 * It takes seconds to compute, once for each model.
 */
export function tokenVectors(model: ModelFiles, cacheDir: string): Promise<Float32Array> {
  return derived(cacheDir, contentKey([`tokens ${TABLE_VERSION}`, model.id]), () => computeApart(model));
}
