import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { packagePath } from '../../libs/common/package-path.ts';

export const TURNOUT = packagePath('dist/services/cli/main.js');

/** The caller's environment, less anything that would steer Turnout or hand it a real key. Prices are not downloaded. */
export function cleanEnv(): Record<string, string | undefined> {
  const ours = /^(TURNOUT_(?!CACHE_DIR)|SIBYL_|COMPASS_|OTEL_|REDIS_URL$)|_API_KEY$/;
  const kept = Object.entries(process.env).filter(([name]) => !ours.test(name));
  return { ...Object.fromEntries(kept), TURNOUT_MODELS_DEV_URL: 'off' };
}

/** One `turnout serve`, as users run it. */
export class TurnoutProcess {
  url = '';
  /** Standard output and standard error, a line each. */
  readonly lines: string[] = [];
  readonly exited: Promise<number | null>;
  readonly #child: ChildProcess;
  readonly #events = new EventEmitter();

  constructor(
    readonly roles: readonly string[] | undefined,
    readonly env: Record<string, string | undefined>,
  ) {
    const args = [TURNOUT, 'serve', ...(roles ? ['--roles', roles.join()] : [])];
    this.#child = spawn(process.execPath, args, { env: { ...cleanEnv(), TURNOUT_LISTEN: '127.0.0.1:0', ...env } });
    this.exited = once(this.#child, 'close').then(([code]) => code);
    for (const input of [this.#child.stdout!, this.#child.stderr!]) {
      createInterface({ input }).on('line', (line) => {
        if (process.env.SHOW_LOGS) console.log(`[${roles ?? 'all'}] ${line}`);
        this.lines.push(line);
        this.#events.emit('line');
      });
    }
  }

  get pid(): number {
    return this.#child.pid!;
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  has(role: string): boolean {
    return this.roles?.includes(role) ?? true;
  }

  /** The first line, from line number `from` on, that matches. Rejects with the output if the process ends first. */
  async logged(pattern: RegExp, from = 0): Promise<RegExpExecArray> {
    for (let next = from; ; next++) {
      if (next === this.lines.length) await Promise.race([once(this.#events, 'line'), this.exited]);
      if (next === this.lines.length) throw new Error(`turnout never printed ${pattern}:\n${this.lines.join('\n')}`);
      const match = pattern.exec(this.lines[next]!);
      if (match) return match;
    }
  }

  async listening(): Promise<this> {
    this.url = (await this.logged(/^Turnout is listening on (\S+)/))[1]!;
    return this;
  }

  async metrics(): Promise<string> {
    return (await fetch(`${this.url}/metrics`)).text();
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.signal(signal);
    return this.exited;
  }
}
