/** A condition that a measurement has to meet. */
export interface Gate {
  name: string;
  passed: boolean;
}

/** What `turnout eval tiers` prints: a table by the name of each row, then the gates. */
export interface Report {
  rows: Record<string, object>;
  notes: string[];
  gates: Gate[];
}

const rounded = (value: unknown): unknown => (typeof value === 'number' ? Math.round(value * 10) / 10 : value);

function table(rows: Report['rows']): string[] {
  const lines = [
    ['', ...Object.keys(Object.values(rows)[0] ?? {})],
    ...Object.entries(rows).map(([name, row]) => [
      name,
      ...Object.entries(row).map(([column, value]) => (column === 'cases' ? `${value}` : `${value.toFixed(1)}%`)),
    ]),
  ];
  const width = (column: number): number => Math.max(...lines.map((cells) => cells[column]?.length ?? 0));
  return lines.map((cells) =>
    cells.map((cell, at) => (at ? cell.padStart(width(at)) : cell.padEnd(width(0)))).join('  '),
  );
}

export function formatReport(report: Report, json: boolean): string {
  if (json) return JSON.stringify(report, (_, value) => rounded(value));
  const gates = report.gates.map(({ name, passed }) => `${passed ? 'PASS' : 'FAIL'}  ${name}`);
  return [table(report.rows), report.notes, gates]
    .flatMap((lines) => (lines.length > 0 ? lines.join('\n') : []))
    .join('\n\n');
}
