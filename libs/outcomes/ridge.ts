const MAX_STEPS = 100;
/** Of the squared length of the targets. */
const TOLERANCE = 1e-7;

export interface SparseRow {
  columns: readonly number[];
  values: readonly number[];
}

export function predict({ columns, values }: SparseRow, weights: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < columns.length; i++) sum += (values[i] as number) * (weights[columns[i] as number] as number);
  return sum;
}

/** Sets `weights` to the sum of the rows, each times its factor. */
function combine(rows: readonly SparseRow[], factors: readonly number[], weights: Float32Array): Float32Array {
  weights.fill(0);
  for (const [row, { columns, values }] of rows.entries()) {
    const factor = factors[row] as number;
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i] as number;
      weights[column] = (weights[column] as number) + factor * (values[i] as number);
    }
  }
  return weights;
}

const inner = (a: readonly number[], b: readonly number[]): number =>
  a.reduce((sum, value, at) => sum + value * (b[at] as number), 0);

const added = (a: readonly number[], factor: number, b: readonly number[]): number[] =>
  a.map((value, at) => value + factor * (b[at] as number));

/**
 * Ridge regression, solved in its dual form by conjugate gradients. The kernel matrix is never built, so time and
 * memory grow only with the number of values in the rows.
 */
export function ridge(rows: readonly SparseRow[], targets: number[], width: number, penalty: number): Float32Array {
  const weights = new Float32Array(width);
  const enough = inner(targets, targets) * TOLERANCE;
  let factors = targets.map(() => 0);
  let residual = targets;
  let direction = targets;
  for (let step = 0, error = inner(residual, residual); step < MAX_STEPS && error > enough; step++) {
    combine(rows, direction, weights);
    const effect = added(
      rows.map((row) => predict(row, weights)),
      penalty,
      direction,
    );
    const stride = error / inner(direction, effect);
    factors = added(factors, stride, direction);
    residual = added(residual, -stride, effect);
    const left = inner(residual, residual);
    direction = added(residual, left / error, direction);
    error = left;
  }
  return combine(rows, factors, weights);
}
