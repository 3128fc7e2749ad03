/** Scales a vector to length 1, in place. A zero vector stays as it is. */
export function normalize(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector, 0)) || 1;
  for (let i = 0; i < vector.length; i++) vector[i] = (vector[i] as number) / length;
  return vector;
}

/** The dot product of a vector with one row of a matrix that is stored row after row. */
export function dot(vector: Float32Array, matrix: Float32Array, row: number): number {
  const start = row * vector.length;
  let sum = 0;
  for (let i = 0; i < vector.length; i++) sum += (vector[i] as number) * (matrix[start + i] as number);
  return sum;
}

/** Adds a multiple of one row of a matrix to a vector, in place. */
export function addRow(vector: Float32Array, matrix: Float32Array, row: number, factor: number): void {
  const start = row * vector.length;
  for (let i = 0; i < vector.length; i++) vector[i] = (vector[i] as number) + factor * (matrix[start + i] as number);
}
