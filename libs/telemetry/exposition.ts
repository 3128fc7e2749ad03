import { setImmediate as nextTurn } from 'node:timers/promises';

/** About 2 ms of work. With 10,000 clients a page has 70,000 lines, and requests must not wait for all of them. */
const LINES_PER_TURN = 2000;

/** `suffix` follows the metric's name in a histogram's lines. */
export type Sample = readonly [labels: object, value: number, suffix?: string];

export interface Family {
  name: string;
  help: string;
  type: 'counter' | 'gauge' | 'histogram';
  samples: readonly Sample[];
}

const escaped = (text: string, special: RegExp): string =>
  text.replace(special, (found) => (found === '\n' ? '\\n' : `\\${found}`));

function labelText(labels: object): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escaped(String(value), /[\\\n"]/g)}"`);
  return pairs.length > 0 ? `{${pairs.join()}}` : '';
}

/** Prometheus's text format. Samples with the same labels are added up in a counter; elsewhere the last one counts. */
export async function exposition(families: readonly Family[]): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for (const { name, help, type, samples } of families) {
    const values = new Map<string, number>();
    for (const [index, [labels, value, suffix = '']] of samples.entries()) {
      const series = name + suffix + labelText(labels);
      values.set(series, type === 'counter' ? value + (values.get(series) ?? 0) : value);
      if ((index + 1) % LINES_PER_TURN === 0) await nextTurn();
    }
    let text = `\n# HELP ${name} ${escaped(help, /[\\\n]/g)}\n# TYPE ${name} ${type}\n`;
    for (const [series, value] of values) text += `${series} ${value === Infinity ? '+Inf' : value}\n`;
    pieces.push(Buffer.from(text));
  }
  return Buffer.concat(pieces);
}
