import { startOwnRedis } from '../support/own-redis.ts';

type Workloads = Record<string, (redisUrl: string) => Promise<object>>;

const rounded = (_: string, value: unknown) =>
  typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;

/** Runs the named workloads, or all, on a Redis of their own, and prints a line of figures for each. */
export async function runWorkloads(names: string[], workloads: Workloads): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(workloads, name));
  if (unknown) throw new Error(`No workload "${unknown}". There are: ${Object.keys(workloads).join(', ')}.`);

  const redis = await startOwnRedis();
  try {
    for (const name of names.length > 0 ? names : Object.keys(workloads)) {
      console.log(name, JSON.stringify(await workloads[name]!(redis.url), rounded));
    }
  } finally {
    await redis.stop();
  }
}
