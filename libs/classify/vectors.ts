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

// Labelling spends most of its time in the two functions below. Hence four axes a step.

/** The dot product of a vector with one row of a matrix that is stored row after row. */
export function dot(vector: Float32Array, matrix: Float32Array, row: number): number {
  const size = vector.length;
  let sum = 0;
  let i = 0;
  let at = row * size;
  for (; i + 3 < size; i += 4, at += 4) {
    sum +=
      (vector[i] as number) * (matrix[at] as number) +
      (vector[i + 1] as number) * (matrix[at + 1] as number) +
      (vector[i + 2] as number) * (matrix[at + 2] as number) +
      (vector[i + 3] as number) * (matrix[at + 3] as number);
  }
  for (; i < size; i++, at++) sum += (vector[i] as number) * (matrix[at] as number);
  return sum;
}

/** Adds a multiple of one row of a matrix to a vector, in place. */
export function addRow(vector: Float32Array, matrix: Float32Array, row: number, factor: number): void {
  const size = vector.length;
  let i = 0;
  let at = row * size;
  for (; i + 3 < size; i += 4, at += 4) {
    vector[i] = (vector[i] as number) + factor * (matrix[at] as number);
    vector[i + 1] = (vector[i + 1] as number) + factor * (matrix[at + 1] as number);
    vector[i + 2] = (vector[i + 2] as number) + factor * (matrix[at + 2] as number);
    vector[i + 3] = (vector[i + 3] as number) + factor * (matrix[at + 3] as number);
  }
  for (; i < size; i++, at++) vector[i] = (vector[i] as number) + factor * (matrix[at] as number);
}
