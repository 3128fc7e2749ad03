import { readLabelledFile, readText } from '../../../libs/cascade/files.ts';
import { tsvRows } from '../../../libs/routing/tiers/labelled.ts';
import { type Tier, termsOf, tierNamed } from '../../../libs/routing/tiers/router.ts';
import { type Outcome, type Score, score } from '../../../libs/routing/tiers/score.ts';
import type { RouteOptions } from '../../../libs/routing/tiers/types.ts';
import type { Decider } from './decider.ts';
import { envAmount } from './flags.ts';
import type { Gate, Report } from './report.ts';

const FAIR = 'base+holdout';

export interface Result extends Outcome {
  split: string;
  task?: string;
}

function priced({ router, options }: Decider, name: string): Tier {
  return termsOf(router, tierNamed(router, name), options.profile);
}

/** Reads a TSV file of so many columns, naming the line of any fault. */
export function mapRows<T>(path: string, columns: readonly string[], read: (cells: string[]) => T): T[] {
  const rows = tsvRows(readText(path)).map(({ line, cells }) => {
    try {
      if (cells.length !== columns.length) throw new Error(`Write ${columns.join(', ')}, with a tab between them.`);
      return read(cells);
    } catch (error) {
      throw new Error(`${path}:${line}: ${(error as Error).message}`);
    }
  });
  if (rows.length === 0) throw new Error(`${path} has no rows.`);
  return rows;
}

export function readResults(decider: Decider, path: string): Result[] {
  return mapRows(path, ['split', 'expected tier', 'picked tier'], ([split = '', expected = '', got = '']) => ({
    split,
    expected: priced(decider, expected),
    got: priced(decider, got),
  }));
}

export async function runSet(decider: Decider, path: string, options?: RouteOptions): Promise<Result[]> {
  const results: Result[] = [];
  for (const { split = 'holdout', tier, task } of readLabelledFile(path, decider.router.spec).rows) {
    const got = priced(decider, (await decider.decide(task, options)).tier);
    results.push({ split, task, expected: priced(decider, tier), got });
  }
  if (results.length === 0) throw new Error(`${path} has no labelled rows.`);
  return results;
}

export function scoreSplits(decider: Decider, results: readonly Result[]): Record<string, Score> {
  const tiers = decider.router.tiers.map(({ name }) => priced(decider, name));
  const groups = [...new Set(results.map(({ split }) => split))].map((split) => [split, [split]] as const);
  return Object.fromEntries(
    [...groups, [FAIR, ['base', 'holdout']] as const].flatMap(([name, splits]) => {
      const members = results.filter(({ split }) => splits.some((wanted) => wanted === split));
      return members.length > 0 ? [[name, score(members, tiers)]] : [];
    }),
  );
}

function gatesOf({ [FAIR]: fair, adversarial }: Record<string, Score>): Gate[] {
  const floor = (name: string, value: number | undefined, variable: string, usual: number): Gate[] => {
    const least = envAmount(process.env, variable) ?? usual;
    return value === undefined ? [] : [{ name: `${name} is at least ${least}%`, passed: value >= least }];
  };
  return [
    ...floor(`${FAIR} accuracy`, fair?.accuracy, 'ROUTER_ACC_FLOOR', 90),
    ...floor(`${FAIR} quality`, fair?.quality, 'ROUTER_QUALITY_FLOOR', 95),
    ...(fair ? [{ name: `${FAIR} savings are above 0%`, passed: fair.savings > 0 }] : []),
    ...floor('adversarial accuracy', adversarial?.accuracy, 'ROUTER_ADV_FLOOR', 25),
  ];
}

export function accuracyReport(decider: Decider, results: readonly Result[], showMisses: boolean): Report {
  const rows = scoreSplits(decider, results);
  const notes = results
    .filter(({ expected, got }) => showMisses && expected.level !== got.level)
    .map(({ split, expected, got, task = '' }) => `${split}: ${got.name}, not ${expected.name}: ${task}`);
  return { rows, notes, gates: gatesOf(rows) };
}
