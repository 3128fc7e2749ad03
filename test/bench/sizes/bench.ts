import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type Dispatcher, request } from 'undici';
import { packagePath } from '../../../libs/common/package-path.ts';
import { ADMIN_KEY, keyOf } from '../../support/config-folder.ts';
import type { Gateway } from '../../support/gateway.ts';

export interface Bench {
  gateway: Gateway;
  upstreamUrl: string;
  /** Prints a row for `work`. Each run gets an input of its own from `make`, which is not timed. */
  time<T>(
    what: string,
    size: string,
    work: (input: T) => Promise<unknown>,
    make?: () => T,
    runs?: number,
  ): Promise<void>;
  /** Rejects unless the status is good. */
  call(method: Dispatcher.HttpMethod, path: string, body?: Buffer | object, client?: string): Promise<Buffer>;
}

export const HEADER =
  '| Work | Size | Median ms | CPU ms | Longest wait beside it, ms | Peak MB |\n|---|--:|--:|--:|--:|--:|';

/** Linux counts a process's CPU time in hundredths of a second. */
export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

export const residentMb = (pid: number): number =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1000;

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

export function printRow(...cells: (string | number)[]): void {
  const shown = cells.map((cell) => cell.toLocaleString('en', { maximumSignificantDigits: 2 }));
  console.log(`| ${shown.join(' | ')} |`);
}

/** Runs a section while a bystander sends small requests. `only` picks its rows. */
export async function runSection(
  section: (bench: Bench) => Promise<void>,
  { gateway, upstreamUrl }: Pick<Bench, 'gateway' | 'upstreamUrl'>,
  only: RegExp,
): Promise<void> {
  const { pid } = gateway.processes[0]!;
  const bystander = fork(packagePath('test/bench/sizes/bystander.ts'), [gateway.url, keyOf('app')]);
  const longestWait = async (): Promise<number> => {
    bystander.send('report');
    return (await once(bystander, 'message'))[0];
  };

  const time: Bench['time'] = async (what, size, work, make, runs = 3) => {
    if (!only.test(`${what} ${size}`)) return;
    const [times, waits] = [[] as number[], [] as number[]];
    let [cpu, peakMb] = [0, 0];
    for (let run = 0; run < runs; run++) {
      const input = make?.();
      await longestWait();
      const [began, cpuBefore] = [performance.now(), cpuMs(pid)];
      const sample = () => {
        peakMb = Math.max(peakMb, residentMb(pid));
      };
      const sampler = setInterval(sample, 5);
      await work(input!).finally(() => clearInterval(sampler));
      times.push(performance.now() - began);
      sample();
      cpu += cpuMs(pid) - cpuBefore;
      waits.push(await longestWait());
    }
    printRow(what, size, median(times), cpu / runs, median(waits), peakMb);
  };

  const call: Bench['call'] = async (method, path, body, client = 'app') => {
    const response = await request(gateway.url + path, {
      method,
      headers: { authorization: `Bearer ${path.startsWith('/system') ? ADMIN_KEY : keyOf(client)}` },
      body: Buffer.isBuffer(body) ? body : body && JSON.stringify(body),
    });
    const bytes = Buffer.from(await response.body.arrayBuffer());
    if (response.statusCode >= 300) throw new Error(`${path}: ${response.statusCode} ${bytes.subarray(0, 500)}`);
    return bytes;
  };

  try {
    await longestWait();
    await section({ gateway, upstreamUrl, time, call });
  } finally {
    bystander.kill();
    await once(bystander, 'exit');
  }
}
