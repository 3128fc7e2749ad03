import { addRow, dot, normalize } from './vectors.ts';

const ITERATIONS = 12;

/**
 * An orthonormal basis, row after row, of the `count` directions in which centred samples vary most. Orthogonal
 * iteration finds that subspace long before it tells the single directions apart, and cosines need no more.
 */
export function principalComponents(samples: readonly Float32Array[], count: number): Float32Array {
  const size = samples[0]?.length ?? 0;
  const covariance = new Float32Array(size * size);
  for (let row = 0; row < size; row++) {
    const sums = covariance.subarray(row * size, (row + 1) * size);
    for (const sample of samples) addRow(sums, sample, 0, sample[row] as number);
  }

  const basis = covariance.slice(0, count * size);
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    for (let row = 0; row < count; row++) {
      const before = basis.subarray(row * size, (row + 1) * size);
      const after = before.map((_, index) => dot(before, covariance, index));
      for (let earlier = 0; earlier < row; earlier++) addRow(after, basis, earlier, -dot(after, basis, earlier));
      before.set(normalize(after));
    }
  }
  return basis;
}
