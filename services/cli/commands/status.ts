import { setTimeout as delay } from 'node:timers/promises';
import { Command } from 'commander';
import { causeOf } from '../../../libs/telemetry/log.ts';
import type { Status } from '../../control/routes/status.ts';
import { withAnswerOptions } from '../manage/options.ts';
import { statusView } from '../manage/status-view.ts';
import { SystemClient, type SystemFlags } from '../system/client.ts';
import { printable, show } from '../system/output.ts';

const REFRESH_MS = 1000;
const HOME = '\x1b[H';
const CLEAR_LINE = '\x1b[K';
const CLEAR_BELOW = '\x1b[J';

/** A terminal's screen is overwritten in place, cut to its size so that it never scrolls. */
function draw(text: string): void {
  const { isTTY, rows, columns } = process.stdout;
  const lines = printable(text).split('\n');
  if (!isTTY) console.log(`${lines.join('\n')}\n`);
  else {
    const shown = lines
      .slice(0, rows ? rows - 1 : undefined)
      .map((line) => line.slice(0, columns ? columns - 1 : undefined));
    process.stdout.write(`${HOME}${shown.join(`${CLEAR_LINE}\n`)}${CLEAR_LINE}\n${CLEAR_BELOW}`);
  }
}

async function status(flags: SystemFlags & { watch?: boolean }): Promise<void> {
  const client = new SystemClient(flags);
  const ask = (): Promise<Status> => client.get('/status');
  if (!flags.watch) return show(flags, await ask(), statusView);
  for (;;) {
    // The view outlasts a restart of the gateway.
    const now = await ask().catch((error) => ({ error: causeOf(error) }));
    if (flags.json) console.log(JSON.stringify(now));
    else
      draw(
        `${client.url} at ${new Date().toTimeString().slice(0, 8)}\n${'error' in now ? now.error : statusView(now)}`,
      );
    await delay(REFRESH_MS);
  }
}

export function command(): Command {
  return withAnswerOptions(new Command('status').description('show nodes, lanes, spend and speed'))
    .option('--watch', 'keep it up to date, until Ctrl-C')
    .action(status);
}
