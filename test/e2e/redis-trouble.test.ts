import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll, describe, expect, test } from 'vitest';
import { readSettings } from '../../libs/config/settings.ts';
import { startRedis } from '../../libs/setup/redis.ts';
import { until } from '../support/until.ts';
import { answerOf, errorOf, useGateway } from '../support/use-gateway.ts';

const dataDir = await mkdtemp(join(tmpdir(), 'turnout-'));
const start = () => startRedis({ ...readSettings({}, process.env), dataDir }, () => undefined);
let server = await start();
const redis = new Redis(server.url, { maxRetriesPerRequest: null, retryStrategy: () => 50 }).on(
  'error',
  () => undefined,
);
afterAll(async () => {
  redis.disconnect();
  await server.stop();
  await rm(dataDir, { recursive: true });
});

/** Runs `count` requests, 32 at a time, and counts their statuses. */
async function load(count: number, ask: (n: number) => Promise<Response>) {
  const statuses: Record<number, number> = {};
  let next = 0;
  const caller = async () => {
    while (next < count) {
      const response = await ask(next++);
      await response.arrayBuffer();
      statuses[response.status] = (statuses[response.status] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: 32 }, caller));
  return statuses;
}

describe('split', () => {
  const layout = [['control', 'router', 'classifier'], ['ingress'], ['executor']];
  const scene = useGateway({ redisUrl: server.url, layout, clients: { app: { budget: { daily_usd: 100 } } } });

  test('every caller gets one answer though all connections to Redis drop midway', { timeout: 120_000 }, async () => {
    const statuses = await load(5000, (n) => {
      if (n === 1500 || n === 3000) redis.client('KILL', 'TYPE', 'normal');
      return scene.gateway.chat('acme/big', `Request ${n}`, { max_tokens: 20 });
    });
    expect(statuses).toEqual({ 200: 5000 });
    expect(scene.provider.bill.calls).toBe(5000);
    await until(
      'usage.json has the bill',
      async () => Math.abs((await scene.gateway.spent()) - scene.provider.bill.dollars) < 1e-6,
    );
  });

  test('finished requests leave nothing behind in Redis', async () => {
    const lasting = async () => (await redis.keys('*')).filter((key) => !key.includes(':ticket:'));
    const before = (await lasting()).length;
    await load(500, (n) => scene.gateway.chat('acme/big', `${n} ${'result '.repeat(3000)}`));
    await scene.gateway.idle();

    expect((await lasting()).length).toBeLessThan(before + 5);
    const tickets = (await redis.keys('*:ticket:*')).slice(0, 200);
    expect(await Promise.all(tickets.map((key) => redis.hexists(key, 'body')))).not.toContain(1);
    expect(await Promise.all(tickets.map((key) => redis.pttl(key)))).not.toContain(-1);
  });

  test('service returns after Redis has lost everything under load', async () => {
    const statuses = await load(600, (n) => {
      if (n === 200) redis.flushall();
      return scene.gateway.chat('small', `Request ${n}`);
    });
    expect(statuses).toEqual({ 200: 600 });
  });
});

describe('one process', () => {
  const clients = { app: {}, thrifty: { budget: { daily_usd: 0.012 } } };
  const scene = useGateway({ redisUrl: server.url, clients, env: { TURNOUT_LEASE_SECONDS: '1' } });
  const spendACent = () => scene.gateway.chat('acme/big', 'Hi', { max_tokens: 1000 }, { client: 'thrifty' });

  test('spend that Redis lost is restored from the journal, also that of a process that is gone', async () => {
    const { gateway, provider } = scene;
    provider.script = { tokens: 1000 };
    expect((await spendACent()).status).toBe(200);
    const [process] = gateway.processes;
    await process!.stop();
    await gateway.restart(process!);
    await redis.flushall();

    expect((await errorOf(await spendACent())).code).toBe('budget_exceeded');
  });

  test('without Redis no paid call is made, local ones go on, and both work once it is back', async () => {
    const { gateway, provider } = scene;
    const calls = provider.calls.length;
    await server.stop();
    await until('the gateway notices', async () => (await fetch(`${gateway.url}/ready`)).status === 503);

    expect(await errorOf(await gateway.chat('acme/big'))).toMatchObject({
      status: 503,
      message: expect.stringContaining('Redis'),
    });
    expect(provider.calls).toHaveLength(calls);
    expect(await answerOf(await gateway.chat('auto'))).toBe('Hello from small.');

    server = await start();
    await until('the gateway is ready', async () => (await fetch(`${gateway.url}/ready`)).ok);
    expect(await answerOf(await gateway.chat('acme/big'))).toBe('Hello from big.');
  });
});
