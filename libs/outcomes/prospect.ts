import { predict, ridge, type SparseRow } from './ridge.ts';
import { mean } from './scale.ts';
import { COLUMNS } from './traits.ts';

const PENALTY = 3;

/** Predicts how well one side answers. */
export interface Prospect {
  /** Its mean result. */
  usual: number;
  weights: Float32Array;
}

export function fitProspect(rows: readonly SparseRow[], results: readonly number[]): Prospect {
  const usual = mean(results);
  const targets = results.map((result) => result - usual);
  return { usual, weights: ridge(rows, targets, COLUMNS, PENALTY) };
}

/**
 * From 0 to 1, on the logistic curve that the regression touches at the mean. A side that is nearly sure to succeed
 * cannot do much better, which a straight line would claim.
 */
export function expectedResult({ usual, weights }: Prospect, row: SparseRow): number {
  const variance = usual * (1 - usual);
  if (variance === 0) return usual;
  return usual / (usual + (1 - usual) * Math.exp(-predict(row, weights) / variance));
}
