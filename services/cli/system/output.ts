export type Cell = string | number | undefined;

/** Callers choose model names and tags, and a terminal obeys control characters. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, '\uFFFD');

/** Aligned columns under a heading. A column of amounts is set to the right. */
export function table(heading: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const texts = rows.map((row) => row.map((cell) => printable(String(cell ?? '-')).replaceAll('\n', ' ')));
  const columns = heading.map((title, at) => ({
    width: texts.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), title.length),
    right: texts.every((row) => /^\$?[\d,.%-]*$/.test(row[at] ?? '')),
  }));
  const line = (row: readonly string[]): string =>
    columns.map(({ width, right }, at) => (row[at] ?? '')[right ? 'padStart' : 'padEnd'](width)).join('  ');
  return [heading, ...texts].map((row) => line(row).trimEnd()).join('\n');
}

/** Prints an answer of the System API: as it is with `--json`, else in words. */
export function show<T>({ json }: { json?: boolean }, answer: T, inWords: (answer: T) => string): void {
  console.log(json ? JSON.stringify(answer, null, 2) : printable(inWords(answer)));
}

/** One labelled fact a line. Those that are empty are left out. */
export function facts(all: readonly (readonly [label: string, value: Cell])[]): string {
  const given = all.filter(([, value]) => value);
  const width = Math.max(...given.map(([label]) => label.length));
  return given.map(([label, value]) => `${label.padEnd(width)}  ${value}`).join('\n');
}
