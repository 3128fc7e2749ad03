import { setTimeout as sleep } from 'node:timers/promises';
import { manage } from '../../support/run-cli.ts';
import type { Bench } from './bench.ts';
import { cpuMs, printRow, residentMb } from './bench.ts';

const IDLE_SECONDS = 10;

export async function start({ gateway, time }: Bench): Promise<void> {
  for (const line of ['--version', '--help', 'check', 'status', 'route hello']) {
    await time(`\`turnout ${line}\``, '', () => manage(gateway, line), undefined, 5);
  }
  // In a fleet of its own, which the bystander does not reach.
  const env = { TURNOUT_REDIS_PREFIX: 'idle', TURNOUT_DATA_DIR: `${gateway.dataDir}-idle` };
  const began = performance.now();
  const { pid } = await gateway.spawn(undefined, env);
  printRow('`turnout serve`, until it listens', '', performance.now() - began, cpuMs(pid), '', residentMb(pid));
  await sleep(IDLE_SECONDS * 1000);
  const before = cpuMs(pid);
  await sleep(IDLE_SECONDS * 1000);
  printRow('An idle second', '', 1000, (cpuMs(pid) - before) / IDLE_SECONDS, '', residentMb(pid));
}
