/** Scales a vector to length 1, in place. A zero vector stays as it is. */
export function normalize(vector: Float32Array): Float32Array {
  const factor = unitFactor(vector);
  for (let i = 0; i < vector.length; i++) vector[i] = (vector[i] as number) * factor;
  return vector;
}

/** What a vector must be multiplied by to have length 1. */
export function unitFactor(vector: Float32Array): number {
  return 1 / (Math.sqrt(dot(vector, vector, 0)) || 1);
}

/** The dot product of a vector with one row of a matrix that is stored row after row. */
export function dot(vector: Float32Array, matrix: Float32Array, row: number): number {
  const start = row * vector.length;
  // Two sums, so that one addition need not wait for the last.
  let even = 0;
  let odd = 0;
  let i = 0;
  for (; i + 1 < vector.length; i += 2) {
    even += (vector[i] as number) * (matrix[start + i] as number);
    odd += (vector[i + 1] as number) * (matrix[start + i + 1] as number);
  }
  return even + odd + (i < vector.length ? (vector[i] as number) * (matrix[start + i] as number) : 0);
}

/** Adds a multiple of one row of a matrix to a vector, in place. */
export function addRow(vector: Float32Array, matrix: Float32Array, row: number, factor: number): void {
  const start = row * vector.length;
  for (let i = 0; i < vector.length; i++) vector[i] = (vector[i] as number) + factor * (matrix[start + i] as number);
}
