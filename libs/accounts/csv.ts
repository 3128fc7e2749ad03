import { toNanos, usdText } from '../pricing/money.ts';
import type { Usage, UsageRow } from './usage.ts';

/**
 * A spreadsheet runs a cell that begins like a formula, even in quotes. An apostrophe makes it text. Where the locale
 * splits at semicolons, quotes in the middle of a line count for nothing, so a cell can begin after any semicolon.
 */
function textCell(text: string): string {
  const inert = text.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@])|^(?=[\t\r])/g, "'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function cell(column: string, value: string | number | null | undefined): string {
  if (typeof value !== 'number') return textCell(value ?? '');
  return column.endsWith('_usd') ? usdText(toNanos(value)) : String(value);
}

/** With no row for the total, which would be added in with the rest. */
export function usageCsv({ by, rows, total }: Usage): string {
  const columns = [...by, ...Object.keys(total)] as (keyof UsageRow)[];
  const lines = rows.map((row) => columns.map((column) => cell(column, row[column])));
  return [columns, ...lines].map((cells) => `${cells.join()}\r\n`).join('');
}
