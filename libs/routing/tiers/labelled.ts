import type { Fault } from '../../config/issue.ts';
import { didYouMean } from '../../config/suggest.ts';

export interface Labelled {
  tier: string;
  task: string;
}

export interface LabelledRow extends Labelled {
  /** In an evalset, such as `holdout`. */
  split?: string;
  /** In a log: `judge`, `fallback` or `user`. */
  source?: string;
}

export interface LabelledFile {
  rows: LabelledRow[];
  /** Logged decisions that teach nothing: the router's own guesses, and rows without their text. */
  skipped: number;
  faults: (Fault & { line: number })[];
}

const SOURCES = ['judge', 'fallback', 'user'];
const LOG_TIME = /^\d{4}-\d\d-\d\dT/;

/** A task as one cell, which a spreadsheet will not take for a formula or for the start of a quotation. */
export function toCell(task: string): string {
  return task
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/^[=+\-@"']/, "'$&");
}

function fromCell(cell: string): string {
  const quoted = /^"((?:[^"]|"")*)"$/.exec(cell)?.[1];
  return quoted?.replaceAll('""', '"') ?? cell.replace(/^'(?=[=+\-@"'])/, '');
}

/** The trimmed cells of each line that is neither blank nor a # comment. */
export function tsvRows(text: string): { line: number; cells: string[] }[] {
  return text.split(/\r\n?|\n/).flatMap((row, at) => {
    const cells = row.trim().split('\t');
    return /^\s*(#|$)/.test(row) ? [] : [{ line: at + 1, cells: cells.map((cell) => fromCell(cell.trim())) }];
  });
}

function fromLog(tier: unknown, task: unknown, source: unknown): LabelledRow | 'skip' {
  const isLabel = typeof source === 'string' && SOURCES.includes(source);
  return isLabel && typeof tier === 'string' && typeof task === 'string' ? { tier, task, source } : 'skip';
}

function readRow(cells: readonly string[]): LabelledRow | 'skip' | undefined {
  const [first = '', second = '', third = '', task, source, label] = cells;
  if (first.startsWith('{')) {
    try {
      const row = JSON.parse(cells.join(' '));
      return fromLog(row.tier, row.task, row.source);
    } catch {
      return undefined;
    }
  }
  if (LOG_TIME.test(first) && cells.length >= 4) return fromLog(label || second, task, source);
  if (cells.length === 2) return { tier: first, task: second };
  // The gates go by a split's name, so a row of `Base` must not escape them.
  const split = first.normalize('NFKC').toLowerCase();
  return cells.length === 3 && !first.includes(' ') ? { split, tier: second, task: third } : undefined;
}

/** Reads the user's own `tier, task` rows, an evalset, the log of `turnout route` or the gateway's, in any mix. */
export function readLabelled(text: string, tiers: readonly string[]): LabelledFile {
  const file: LabelledFile = { rows: [], skipped: 0, faults: [] };
  for (const [index, { line, cells }] of tsvRows(text).entries()) {
    const row = readRow(cells);
    if (row === 'skip') file.skipped++;
    else if (!row) {
      const fix = 'write tier and task, or split, tier and task, with a tab between them';
      file.faults.push({ line, path: [], cause: 'not a labelled row', fix });
    } else if (tiers.includes(row.tier)) file.rows.push(row);
    else if (index > 0 || row.task.toLowerCase() !== 'task') {
      const fix = didYouMean(row.tier, tiers, `use one of: ${tiers.join(', ')}`);
      file.faults.push({ line, path: [], cause: 'names no tier of the spec', fix });
    }
  }
  return file;
}
