import { apgr, curveOf, type Point, pointFor, type Results } from './curve.ts';
import { needsProvider } from './needs-provider.ts';
import { mean } from './scale.ts';
import { type Forecast, fitScorer, forecastOf, type OutcomeRow, scoreOf } from './scorer.ts';

const DIAL_SETTINGS = [0.9, 0.95];

export interface Scored extends Results, Forecast {
  score: number;
}

export interface Evaluation {
  rows: number;
  local: number;
  provider: number;
  /** Both are absent unless the provider does better than the local model. */
  apgr?: number;
  /** The smallest share that recovers half of the gap. */
  cpt50?: number;
  dial: { setting: number; quality: number; standard_error: number; share: number; best_share: number }[];
}

export function scoreRows(train: readonly OutcomeRow[], test: readonly OutcomeRow[]): Scored[] {
  const scorer = fitScorer(train);
  return test.map(({ text, labels, local, provider }) => {
    const score = scoreOf(scorer, text, labels);
    return { local, provider, score, ...forecastOf(scorer, score) };
  });
}

/** Each row's score from a scorer that is fitted to the other folds, in the order of the rows. */
export function crossValidate(rows: readonly OutcomeRow[], folds: number): Scored[] {
  const byFold = Array.from({ length: folds }, (_, fold) =>
    scoreRows(
      rows.filter((_row, at) => at % folds !== fold),
      rows.filter((_row, at) => at % folds === fold),
    ),
  );
  return rows.map((_, at) => byFold[at % folds]?.[Math.floor(at / folds)] as Scored);
}

function dialAt(setting: number, rows: readonly Scored[], curve: readonly Point[]): Evaluation['dial'][number] {
  const sent = rows.map((row) => needsProvider(row, setting));
  const results = rows.map(({ local, provider }, at) => (sent[at] ? provider : local));
  const best = mean(rows.map(({ provider }) => provider)) || 1;
  const quality = mean(results) / best;
  const variance = mean(rows.map(({ provider }, at) => ((results[at] as number) - quality * provider) ** 2));
  return {
    setting,
    quality,
    standard_error: Math.sqrt(variance / rows.length) / best,
    share: mean(sent.map(Number)),
    best_share: pointFor(curve, setting).share,
  };
}

export function evaluate(rows: readonly Scored[]): Evaluation {
  const scores = rows.map(({ score }) => score);
  const curve = curveOf(rows, scores);
  const floor = (curve[0] as Point).quality;
  return {
    rows: rows.length,
    local: mean(rows.map(({ local }) => local)),
    provider: mean(rows.map(({ provider }) => provider)),
    apgr: apgr(curve),
    cpt50: floor < 1 ? pointFor(curve, (floor + 1) / 2).share : undefined,
    dial: DIAL_SETTINGS.map((setting) => dialAt(setting, rows, curve)),
  };
}
