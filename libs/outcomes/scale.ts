import type { SparseRow } from './ridge.ts';
import { COLUMNS, type Traits } from './traits.ts';

/** How far each measure may sway a score, beside all of a text's words, which have 1. */
const MEASURE_WEIGHTS = [0.14, 0.22, 0.12, 0.12];
const MOST_DEVIATIONS = 3;

/** What is usual among the requests that a scorer has learned from. */
export interface Scale {
  /** By column: the inverse document frequency. */
  rarity: Float32Array;
  measures: { mean: number; deviation: number }[];
  /** How far each label may sway a score. */
  labelWeight: number;
}

export const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

export function scaleOf(all: readonly Traits[]): Omit<Scale, 'labelWeight'> {
  const holders = new Float32Array(COLUMNS);
  for (const { words } of all) for (const column of words.keys()) holders[column] = (holders[column] as number) + 1;
  const measures = MEASURE_WEIGHTS.map((_, at) => {
    const values = all.map((traits) => traits.measures[at] as number);
    const middle = mean(values);
    return { mean: middle, deviation: Math.sqrt(mean(values.map((value) => (value - middle) ** 2))) };
  });
  // A word that was never seen is taken for one that was seen once, as it would have been had it been learned from.
  return { rarity: holders.map((count) => Math.log((all.length + 1) / (Math.max(count, 1) + 0.5))), measures };
}

export function rowOf({ words, measures, labels }: Traits, scale: Scale): SparseRow {
  const columns: number[] = [];
  const values: number[] = [];
  let squares = 0;
  for (const [column, count] of words) {
    const value = (count === 1 ? 1 : 1 + Math.log(count)) * (scale.rarity[column] as number);
    columns.push(column);
    values.push(value);
    squares += value * value;
  }
  const factor = 1 / (Math.sqrt(squares) || 1);
  for (let i = 0; i < values.length; i++) values[i] = (values[i] as number) * factor;

  for (const [column, { mean, deviation }] of scale.measures.entries()) {
    const deviations = deviation < 1e-6 ? 0 : ((measures[column] as number) - mean) / deviation;
    columns.push(column);
    values.push(
      Math.max(-MOST_DEVIATIONS, Math.min(MOST_DEVIATIONS, deviations)) * (MEASURE_WEIGHTS[column] as number),
    );
  }
  for (const column of labels) {
    columns.push(column);
    values.push(scale.labelWeight);
  }
  return { columns, values };
}
