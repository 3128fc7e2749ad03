import { expectedCost } from '../../../libs/routing/tiers/cache-cost.ts';
import { tierNamed } from '../../../libs/routing/tiers/router.ts';
import { percent, sum } from '../../../libs/routing/tiers/score.ts';
import type { RouteOptions } from '../../../libs/routing/tiers/types.ts';
import type { Decider } from './decider.ts';
import { mapRows } from './eval-accuracy.ts';
import type { Report } from './report.ts';

const CASE_COLUMNS = ['expected tier', 'prefix tokens', 'task tokens', 'output tokens', 'warm tiers', 'task'];

function tokens(cell = ''): number {
  if (!/^\d+$/.test(cell)) throw new Error('A count of tokens must be a whole number.');
  return Number(cell);
}

/** A tier is priced as warm only if it is the one that is warm. */
export async function cacheReport(decider: Decider, path: string): Promise<Report> {
  const { router } = decider;
  const cases = mapRows(path, CASE_COLUMNS, ([expected = '', prefix, delta, output, warm = '', task = '']) => ({
    expected: tierNamed(router, expected).name,
    task,
    signals: {
      prefixTokens: tokens(prefix),
      taskTokens: tokens(delta),
      outputTokens: tokens(output),
      warm: warm === '-' ? [] : warm.split(/[\s,]+/).map((name) => tierNamed(router, name).name),
    },
  }));

  const results: { right: boolean; spent: number; cold: number; unaware: number }[] = [];
  for (const { expected, task, signals } of cases) {
    const cold = { ...signals, warm: [] };
    const { tier } = await decider.decide(task, signals);
    const { tier: coldTier } = await decider.decide(task, cold);
    const cost = (name: string, options: RouteOptions): number =>
      expectedCost(router, tierNamed(router, name), { ...decider.options, ...options });
    const right = tier === expected;
    results.push({ right, spent: cost(tier, signals), cold: cost(coldTier, cold), unaware: cost(coldTier, signals) });
  }

  const total = (field: keyof (typeof results)[number]): number => sum(results, (result) => result[field]);
  const cache = {
    cases: results.length,
    accuracy: percent(total('right'), results.length),
    saved_vs_cold: percent(total('cold') - total('spent'), total('cold')),
    saved_vs_unaware: percent(total('unaware') - total('spent'), total('unaware')),
  };
  const gates = [
    { name: 'every pick is the expected one', passed: cache.accuracy === 100 },
    { name: 'savings are above 0%', passed: cache.saved_vs_cold > 0 },
  ];
  return { rows: { cache }, notes: [], gates };
}

/** Sums up the log that COMPASS_ROUTE_CACHELOG names. */
export function affinityReport(path: string): Report {
  const rows = mapRows(path, ['time', 'first tier', 'final tier', 'warm tiers', 'affinity'], (cells) => cells);
  const shifts = new Map<string, number>();
  for (const [, from, to] of rows.filter((cells) => cells[4] === '1')) {
    shifts.set(`${from} to ${to}`, (shifts.get(`${from} to ${to}`) ?? 0) + 1);
  }
  const rode = sum([...shifts.values()], (count) => count);
  const decisions = { cases: rows.length, affinity: percent(rode, rows.length) };
  return { rows: { decisions }, notes: [...shifts].map(([shift, count]) => `${shift}: ${count}`), gates: [] };
}
