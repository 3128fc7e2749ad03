import { type Report, type Sample, type Subject, winnerOf } from './sample.ts';

/** What is known of how a local model did on one request. */
export interface Outcome extends Subject {
  /** From 0 to 1: the local answer was at least as good as a provider's. */
  local_ok: number;
  source: 'judge' | 'feedback' | 'schema';
  sample?: Sample;
}

export const cellKey = ({
  local_model,
  task,
  difficulty,
}: Pick<Subject, 'local_model' | 'task' | 'difficulty'>): string => `${local_model} ${task} ${difficulty}`;

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export const newestFirst = (a: Subject, b: Subject): number => b.time - a.time;

/** How often the provider's answers work in each cell. It is taken to be always, until reports say otherwise. */
function providerRates(reports: Iterable<Report>): Map<string, number> {
  const cells = groupBy(
    [...reports].filter(({ served }) => served === 'provider'),
    cellKey,
  );
  return new Map(
    [...cells].map(([key, some]) => [key, some.reduce((sum, { score }) => sum + score, 1) / (some.length + 1)]),
  );
}

/** Newest first. A client's word on a local answer stands above the judge's. */
export function outcomesOf(samples: ReadonlyMap<string, Sample>, reports: ReadonlyMap<string, Report>): Outcome[] {
  const rates = providerRates(reports.values());
  const outcomes: Outcome[] = [];
  for (const report of reports.values()) {
    if (report.served !== 'local') continue;
    // A failure is a loss only as often as the provider would have done better.
    const local_ok = 1 - (1 - report.score) * (rates.get(cellKey(report)) ?? 1);
    outcomes.push({ ...report, local_ok, source: 'feedback', sample: samples.get(report.id) });
  }
  for (const sample of samples.values()) {
    const winner = winnerOf(sample);
    if (!winner || reports.get(sample.id)?.served === 'local') continue;
    const source = sample.local?.broken || sample.provider?.broken ? 'schema' : 'judge';
    outcomes.push({ ...sample, local_ok: Number(winner !== 'provider'), source, sample });
  }
  return outcomes.sort(newestFirst);
}
