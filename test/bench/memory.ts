// What each process and Redis retain under agent traffic that never repeats, against simulated upstreams.
// Usage: npx tsx test/bench/memory.ts [REQUESTS] [split]
import { Redis } from 'ioredis';
import { HEAP_ENV, retainedBytes, sendAgentTurns } from '../support/agent-traffic.ts';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway } from '../support/gateway.ts';
import { startOwnRedis } from '../support/own-redis.ts';
import { startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';

const STEPS = 10;
const step = Math.ceil(Number(process.argv[2] ?? 50_000) / STEPS);
const inMiB = (bytes: number) => Number((bytes / 2 ** 20).toFixed(1));

const server = await startOwnRedis();
const redis = new Redis(server.url);
const node = await startNode({ preload: ['small'], record: false });
const provider = await startProvider({ key: PROVIDER_KEY, record: false });
const gateway = await Gateway.start({
  redisUrl: server.url,
  layout: process.argv[3] === 'split' ? 'split' : 'one process',
  nodes: [node],
  providers: { acme: { upstream: provider } },
  clients: { app: { budget: { daily_usd: 100_000 } } },
  env: HEAP_ENV,
});

try {
  for (let sent = step; sent <= step * STEPS; sent += step) {
    await sendAgentTurns(gateway, sent - step, sent);
    const row: Record<string, number> = { requests: sent };
    for (const each of gateway.processes) row[`${each.roles ?? 'all'} MiB`] = inMiB(await retainedBytes(each));
    row['Redis MiB'] = inMiB(Number(/used_memory:(\d+)/.exec(await redis.info('memory'))![1]));
    // Redis levels off only once its keys begin to expire, so what matters is that every new key will.
    const [, keys, expiring] = /keys=(\d+),expires=(\d+)/.exec(await redis.info('keyspace'))!;
    console.log(JSON.stringify({ ...row, 'keys that never expire': Number(keys) - Number(expiring) }));
  }
} finally {
  redis.disconnect();
  await Promise.all([gateway.stop(), node.close(), provider.close()]);
  await server.stop();
}
