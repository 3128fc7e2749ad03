import type { Labels } from '../classify/labels.ts';
import { curveOf, type Point, qualityWithout, type Results, thinned } from './curve.ts';
import { expectedResult, fitProspect, type Prospect } from './prospect.ts';
import type { SparseRow } from './ridge.ts';
import { mean, rowOf, type Scale, scaleOf } from './scale.ts';
import { traitsOf } from './traits.ts';

/** With fewer outcomes, nothing is known. */
export const LEAST_OUTCOMES = 20;
const FOLDS = 10;
const CURVE_STEPS = 200;
const STEEPEST_SLOPE = 5;
const LABEL_WEIGHT = 0.6;
/** Twice the log of a likelihood ratio. Chance seldom gives more. */
const LEAST_EVIDENCE = 7;

export interface OutcomeRow extends Results {
  /** An `excerpt` of the question. */
  text: string;
  labels: Labels;
}

type Sides = Record<keyof Results, Prospect>;

/** Predicts how much better than one local model the provider would answer. Plain data. */
export interface Scorer extends Scale, Sides {
  /** Ridge regression shrinks its scores, so a line that is fitted to held-out ones turns them back into gains. */
  line: { slope: number; intercept: number };
  /** Cross-validated. */
  curve: Point[];
  outcomes: number;
}

/** What the scorer expects of one request. */
export interface Forecast {
  /** The provider's result less the local model's. For judged outcomes, the chance that the local model loses. */
  gain: number;
  /** The share of the provider's quality that is assured if this request, and all that score lower, stay local. */
  keeps: number;
}

interface Trial {
  scale: Scale;
  rows: SparseRow[];
  heldOut: number[];
  line: Scorer['line'];
  error: number;
}

const gainAt = ({ slope, intercept }: Scorer['line'], score: number): number => intercept + slope * score;

function fitSides(rows: readonly SparseRow[], results: readonly Results[]): Sides {
  const fit = (side: keyof Results): Prospect =>
    fitProspect(
      rows,
      results.map((result) => result[side]),
    );
  return { local: fit('local'), provider: fit('provider') };
}

const gapOn = ({ local, provider }: Sides, row: SparseRow): number =>
  expectedResult(provider, row) - expectedResult(local, row);

/** Each row's score from a model that has not seen it. */
function heldOutScores(rows: readonly SparseRow[], results: readonly Results[]): number[] {
  const scores = rows.map(() => 0);
  for (let fold = 0; fold < FOLDS; fold++) {
    const taught = (_: unknown, at: number): boolean => at % FOLDS !== fold;
    const sides = fitSides(rows.filter(taught), results.filter(taught));
    for (let at = fold; at < rows.length; at += FOLDS) scores[at] = gapOn(sides, rows[at] as SparseRow);
  }
  return scores;
}

function lineThrough(scores: readonly number[], gains: readonly number[]): Scorer['line'] {
  const middle = mean(scores);
  const spread = mean(scores.map((score) => (score - middle) ** 2));
  const fitted = mean(scores.map((score, at) => (score - middle) * (gains[at] as number))) / (spread || 1);
  const slope = Math.max(0, Math.min(STEEPEST_SLOPE, fitted));
  return { slope, intercept: mean(gains) - slope * middle };
}

/** Blocks its thread. The same outcomes always give the same scorer. */
export function fitScorer(outcomes: readonly OutcomeRow[]): Scorer {
  const traits = outcomes.map(({ text, labels }) => traitsOf(text, labels));
  const usual = scaleOf(traits);
  const gains = outcomes.map(({ local, provider }) => provider - local);
  const trial = (labelWeight: number): Trial => {
    const scale = { ...usual, labelWeight };
    const rows = traits.map((one) => rowOf(one, scale));
    const heldOut = heldOutScores(rows, outcomes);
    const line = lineThrough(heldOut, gains);
    const error = mean(heldOut.map((score, at) => (gainAt(line, score) - (gains[at] as number)) ** 2));
    return { scale, rows, heldOut, line, error };
  };
  // Labels carry a few outcomes a long way where a model fails one kind of task. Elsewhere they only add noise.
  const [plain, labelled] = [trial(0), trial(LABEL_WEIGHT)];
  const labelsHelp = outcomes.length * Math.log(plain.error / labelled.error) > LEAST_EVIDENCE;
  const { scale, rows, heldOut, line } = labelsHelp ? labelled : plain;
  return {
    ...scale,
    ...fitSides(rows, outcomes),
    line,
    curve: thinned(curveOf(outcomes, heldOut), CURVE_STEPS),
    outcomes: outcomes.length,
  };
}

/** Higher where a provider is needed more. */
export function scoreOf(scorer: Scorer, text: string, labels: Labels): number {
  return gapOn(scorer, rowOf(traitsOf(text, labels), scorer));
}

export function forecastOf({ line, curve }: Scorer, score: number): Forecast {
  return { gain: gainAt(line, score), keeps: qualityWithout(curve, score) };
}
