import type { Labels } from '../classify/labels.ts';
import { mean } from '../outcomes/scale.ts';
import { cellKey, groupBy, type Outcome } from './outcomes.ts';
import { type Side, winnerOf } from './sample.ts';
import { LEAST_COMPARISONS } from './thresholds.ts';

/** A cell is judged by its newest outcomes. */
export const CELL_OUTCOMES = 500;
const Z_95 = 1.96;

export interface Evidence {
  comparisons: number;
  local_ok_rate: number;
  /** Wilson's, at 95%. */
  interval: [low: number, high: number];
}

/** One local model's record on one task and difficulty. */
export interface Cell extends Labels, Evidence {
  local_model: string;
  recent: Evidence;
  local_wins: number;
  ties: number;
  /** Of the ties, those where the judge's verdict changed with the order. */
  disagreements: number;
  feedback: number;
  broken_schemas: number;
  /** Comparisons in which the judge had written one of the answers. */
  judge_is_side: number;
  provider_cost_usd: number;
  local_latency_ms: number;
  provider_latency_ms: number;
}

export function evidenceOf(results: readonly number[]): Evidence {
  const count = results.length;
  const rate = mean(results);
  const pull = Z_95 ** 2 / count;
  const middle = (rate + pull / 2) / (1 + pull);
  const reach = Math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull);
  return {
    comparisons: count,
    local_ok_rate: rate,
    interval: [Math.max(0, middle - reach), Math.min(1, middle + reach)],
  };
}

function medianLatency(sides: readonly Side[]): number {
  return sides.map(({ latency_ms }) => latency_ms).sort((a, b) => a - b)[sides.length >> 1] ?? 0;
}

function cellOf(outcomes: readonly Outcome[]): Cell {
  const { local_model, task, difficulty } = outcomes[0] as Outcome;
  const results = outcomes.map(({ local_ok }) => local_ok);
  const samples = outcomes.flatMap(({ sample }) => sample ?? []);
  const judged = outcomes.flatMap(({ sample, source }) => (sample && source === 'judge' ? sample : []));
  const providerSides = samples.flatMap(({ provider }) => provider ?? []);
  return {
    local_model,
    task,
    difficulty,
    ...evidenceOf(results),
    recent: evidenceOf(results.slice(0, LEAST_COMPARISONS)),
    local_wins: judged.filter((sample) => winnerOf(sample) === 'local').length,
    ties: judged.filter((sample) => winnerOf(sample) === 'tie').length,
    disagreements: judged.filter(({ opinions: [first, second] }) => first?.winner !== second?.winner).length,
    feedback: outcomes.filter(({ source }) => source === 'feedback').length,
    broken_schemas: outcomes.filter(({ source }) => source === 'schema').length,
    judge_is_side: judged.filter(({ opinions, local, provider }) =>
      opinions.some(({ judge }) => judge === local?.route || judge === provider?.route),
    ).length,
    provider_cost_usd: mean(providerSides.map(({ cost_usd }) => cost_usd)),
    local_latency_ms: medianLatency(samples.flatMap(({ local }) => local ?? [])),
    provider_latency_ms: medianLatency(providerSides),
  };
}

/** `outcomes` come newest first. */
export function cellsOf(outcomes: readonly Outcome[]): Cell[] {
  return [...groupBy(outcomes, cellKey)]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([, some]) => cellOf(some.slice(0, CELL_OUTCOMES)));
}
