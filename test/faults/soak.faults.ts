import { setTimeout as delay } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { afterAll, expect, test } from 'vitest';
import { HEAP_ENV, retainedBytes, sendAgentTurns } from '../support/agent-traffic.ts';
import { chatLine, submit } from '../support/batches.ts';
import { startOwnRedis } from '../support/own-redis.ts';
import { useGateway } from '../support/use-gateway.ts';

const MINUTES = 20;
const TURNS_PER_SECOND = 50;
const BATCH_LINES = 200;
/** From the 14th minute on, which is 18,000 requests: 120 bytes for each would show. */
const LEVEL = { minutes: 6, mib: 2 };

const server = await startOwnRedis();
const redis = new Redis(server.url);
afterAll(() => {
  redis.disconnect();
  return server.stop();
});

const rules = [{ name: 'hard work', when: { difficulty: ['hard'] }, route: 'acme/big' }];
const scene = useGateway({
  redisUrl: server.url,
  layout: [['ingress', 'batcher'], ['executor'], ['control', 'router', 'classifier', 'calibration']],
  clients: { app: { budget: { daily_usd: 100_000, conversation_usd: 100 } } },
  profiles: { profiles: { auto: { local_model: 'small', rules } } },
  env: HEAP_ENV,
});

test('soak: the heaps and Redis level off under prompts that never repeat', { timeout: 40 * 60_000 }, async () => {
  const { gateway, node, provider } = scene;
  const names = [...gateway.processes.map(({ roles }) => roles![0]), 'Redis'];
  const rows: number[][] = [];
  const startedAt = Date.now();
  let sent = 0;
  for (let minute = 1; minute <= MINUTES; minute++) {
    const lines = Array.from({ length: BATCH_LINES }, (_, n) =>
      chatLine(`${minute}.${n}`, n % 2 ? 'auto' : 'acme/big'),
    );
    const batch = await submit(gateway, lines);
    for (; Date.now() < startedAt + minute * 60_000; sent += TURNS_PER_SECOND) {
      await Promise.all([sendAgentTurns(gateway, sent, sent + TURNS_PER_SECOND), delay(1000)]);
    }
    expect((await batch.ended()).output).toHaveLength(BATCH_LINES);
    for (const upstream of [node, provider]) upstream.calls.length = 0;
    const inRedis = Number(/used_memory:(\d+)/.exec(await redis.info('memory'))![1]);
    const row = [...(await Promise.all(gateway.processes.map(retainedBytes))), inRedis].map((bytes) => bytes / 2 ** 20);
    rows.push(row);
    console.log(
      `minute ${minute}, ${sent} turns, MiB: ${row.map((mib, n) => `${names[n]} ${mib.toFixed(1)}`).join(', ')}`,
    );
  }
  for (const [n, name] of names.entries()) {
    expect.soft(rows.at(-1)![n]! - rows.at(-1 - LEVEL.minutes)![n]!, `the growth of ${name}`).toBeLessThan(LEVEL.mib);
  }
});
