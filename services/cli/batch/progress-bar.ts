import type { Progress } from '../../../libs/batch/views.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { printable } from '../system/output.ts';
import { percent } from './summary.ts';

const BAR_CHARS = 16;
const RATE_OVER_MS = 60_000;
const LOG_EVERY_MS = 10_000;

function duration(seconds: number): string {
  if (seconds < 100) return `${Math.ceil(seconds)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** One line on standard error: redrawn on a terminal, and else repeated now and then. */
export class ProgressBar {
  readonly #samples: { at: number; done: number }[] = [];
  #notices: string[] = [];
  #loggedAt = 0;

  show(progress: Progress): void {
    const notices = [...new Set([progress.paused, ...progress.waiting].flatMap((reason) => reason?.message ?? []))];
    for (const notice of notices) if (!this.#notices.includes(notice)) this.say(`Waiting: ${notice}`);
    if (notices.length > 0) this.#notices = notices;
    if (progress.status === 'validating' && !process.stderr.isTTY) return;
    const text = progress.status === 'validating' ? 'Checking the lines' : this.#text(progress);
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text.slice(0, (process.stderr.columns || 120) - 1)}`);
    else if (Date.now() - this.#loggedAt >= LOG_EVERY_MS || progress.status === 'completed') {
      this.#loggedAt = Date.now();
      console.error(text);
    }
  }

  say(text: string): void {
    this.clear();
    console.error(printable(text));
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }

  #text({ lines, succeeded, failed, routes, cost_usd, at_provider }: Progress): string {
    const done = succeeded + failed;
    const now = { at: Date.now(), done };
    this.#samples.push(now);
    // On a slow model the rate is taken over the last answers, however long they took.
    while ((this.#samples[1]?.at ?? now.at) < now.at - RATE_OVER_MS && (this.#samples[1]?.done ?? done) < done)
      this.#samples.shift();
    const [first = now] = this.#samples;
    const rate = ((done - first.done) * 1000) / (now.at - first.at || 1);
    const local = Object.entries(routes).reduce(
      (sum, [id, route]) => sum + (id.startsWith('local/') ? route.lines : 0),
      0,
    );
    const parts = [
      '█'.repeat(Math.floor((BAR_CHARS * done) / lines)).padEnd(BAR_CHARS, '░'),
      `${grouped(done)}/${grouped(lines)}`,
      rate > 0 && `${rate < 10 ? rate.toPrecision(2) : grouped(Math.round(rate))}/s`,
      rate > 0 && `${duration((lines - done) / rate)} left`,
      dollars(cost_usd),
      succeeded > 0 && `${percent(local, succeeded)} local`,
      failed > 0 && `${grouped(failed)} failed`,
      at_provider > 0 && `${grouped(at_provider)} in providers' half-price batches`,
    ];
    return parts.filter(Boolean).join('  ');
  }
}
