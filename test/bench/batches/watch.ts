import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';

const TICK_MS = 10;

export async function redisPid(url: string): Promise<number> {
  const redis = new Redis(url);
  const info = await redis.info('server').finally(() => redis.disconnect());
  return Number(/process_id:(\d+)/.exec(info)![1]);
}

/** The most that a process has had resident. Linux only, like `cpuMs`. */
export const peakMb = (pid: number) =>
  (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024) / 1e6;

export function cpuMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * TICK_MS;
}
