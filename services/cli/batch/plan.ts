import { addForecast, type Forecast } from '../../../libs/batch/forecast.ts';
import { lineText } from '../../../libs/batch/line.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { show, table } from '../system/output.ts';
import { type BatchFlags, openInput, termHeaders } from './flags.ts';
import { openGateway } from './gateway.ts';
import { percent } from './summary.ts';

const LINES_AT_ONCE = 500;

const range = (least: number, most: number): string =>
  most === 0 ? dollars(0) : `${dollars(least)} to ${dollars(most)}`;

function inWords({ routes }: { routes: Forecast[] }): string {
  const sum = (field: 'lines' | 'least_usd' | 'most_usd'): number =>
    routes.reduce((total, row) => total + row[field], 0);
  const rows = routes.map(({ route, note, lines, least_usd, most_usd }) => [
    route || undefined,
    grouped(lines),
    percent(lines, sum('lines')),
    range(least_usd, most_usd),
    note,
  ]);
  const ends = sum('most_usd') > 0 ? ', from the shortest answers to every line using its whole output limit' : '';
  const total = `${grouped(sum('lines'))} lines would cost ${range(sum('least_usd'), sum('most_usd'))}${ends}. Nothing was sent.`;
  return `${table(['ROUTE', 'LINES', 'SHARE', 'COST', 'HOW'], rows)}\n\n${total}`;
}

export async function planBatch(path: string, flags: BatchFlags & { json?: boolean }): Promise<void> {
  const { input, sharedTokens } = await openInput(path, flags);
  const gateway = await openGateway(flags, false);
  const sums = new Map<string, Forecast>();
  try {
    let at = 0;
    for await (const group of input.lines()) {
      const lines = group.map(
        ({ digest, url, body }) => `{"shared_tokens":${sharedTokens[at++]},${lineText(digest, url, body).slice(1)}\n`,
      );
      while (lines.length > 0) {
        const body = lines.splice(0, LINES_AT_ONCE).join('');
        const { data } = await gateway.call<{ data: Forecast[] }>('POST', '/batches/plan', body, termHeaders(flags));
        for (const forecast of data) addForecast(sums, forecast);
      }
    }
  } finally {
    await gateway.stop();
  }
  show(flags, { routes: [...sums.values()].sort((a, b) => b.lines - a.lines) }, inWords);
}
