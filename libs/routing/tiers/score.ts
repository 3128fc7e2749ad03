import type { Tier } from './router.ts';

export interface Outcome {
  expected: Tier;
  got: Tier;
}

/** All but `cases` are percentages. */
export interface Score {
  cases: number;
  accuracy: number;
  /** The pick was at least the labelled tier. */
  quality: number;
  underserve: number;
  /** Against sending everything to the highest tier. */
  savings: number;
  /** The cost, against that of picking a tier at random. */
  vs_random: number;
  /** The labels' cost, against the picks'. Underserving takes it past 100. */
  efficiency: number;
}

export function percent(part: number, whole: number): number {
  return whole > 0 ? (100 * part) / whole : 0;
}

export function sum<T>(items: readonly T[], amount: (item: T) => number | boolean): number {
  return items.reduce((total, item) => total + Number(amount(item)), 0);
}

/** `tiers` go from the lowest rank to the highest. */
export function score(outcomes: readonly Outcome[], tiers: readonly Tier[]): Score {
  const cases = outcomes.length;
  const share = (holds: (outcome: Outcome) => boolean): number => percent(sum(outcomes, holds), cases);
  const spent = sum(outcomes, ({ got }) => got.cost);
  const needed = sum(outcomes, ({ expected }) => expected.cost);
  const dearest = cases * (tiers.at(-1) as Tier).cost;
  return {
    cases,
    accuracy: share(({ expected, got }) => got.level === expected.level),
    quality: share(({ expected, got }) => got.level >= expected.level),
    underserve: share(({ expected, got }) => got.level < expected.level),
    savings: percent(dearest - spent, dearest),
    vs_random: percent(spent, (cases * sum(tiers, ({ cost }) => cost)) / tiers.length),
    efficiency: percent(needed, spent),
  };
}
