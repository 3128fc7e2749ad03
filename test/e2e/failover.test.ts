import { once } from 'node:events';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { Store } from '../../libs/fleet/redis.ts';
import { createLog } from '../../libs/telemetry/log.ts';
import { startSentinelGroup } from '../support/sentinel.ts';
import { until } from '../support/until.ts';
import { errorOf, useGateway } from '../support/use-gateway.ts';

const BUDGET_USD = 3;

const group = await startSentinelGroup();
afterAll(group.stop);

function storeAt(url: string): Store {
  const store = new Store(url, 'tls', createLog('silent'));
  onTestFinished(() => store.close());
  return store;
}

test('connects over TLS with a private CA, and refuses a server that it cannot verify', async () => {
  const store = storeAt(group.master.url);
  await store.open();
  expect(await store.redis.ping()).toBe('PONG');

  const [error] = await once(storeAt(group.master.url.replace(/ca=[^&]+&/, '')).redis, 'error');
  expect(error.message).toContain('certificate');
});

describe('with Sentinel', () => {
  const layout = [['control', 'router', 'ingress'], ['ingress'], ['executor']];
  const scene = useGateway({ redisUrl: group.url, layout, clients: { app: { budget: { daily_usd: BUDGET_USD } } } });

  test('a failover under load that loses writes keeps the budget', async () => {
    const { gateway, provider } = scene;
    const { master, replica } = group;
    const urls = gateway.withRole('ingress').map(({ url }) => url);
    const [executor] = gateway.withRole('executor');
    const tokens = { input: 10, output: 1000 };
    provider.script = { usage: tokens };
    let asked = 0;
    const ask = () => gateway.chat('acme/big', `${asked++}`, { max_tokens: tokens.output }, { url: urls[asked % 2] });
    const spendAll = async (): Promise<string> => {
      for (;;) {
        const response = await ask();
        if (!response.ok) return (await errorOf(response)).code;
        await response.arrayBuffer();
      }
    };

    // The replica's last news is of attempts that wait for an executor. It misses that they are sent and paid for.
    executor!.signal('SIGSTOP');
    const callers = Array.from({ length: 8 }, spendAll);
    await until('the replica has the attempts', async () => (await replica.client.keys('*:ticket:*')).length === 8);
    await replica.client.config('SET', 'masterauth', 'wrong');
    await replica.client.client('KILL', 'TYPE', 'master');
    executor!.signal('SIGCONT');
    await provider.arrived(100);
    await master.kill();

    expect(new Set(await Promise.all(callers))).toEqual(new Set(['budget_exceeded']));
    await gateway.idle();
    expect(provider.bill.dollars).toBeLessThanOrEqual(BUDGET_USD);
    expect(provider.bill.dollars).toBeGreaterThan(0.9 * BUDGET_USD);
    await until('the records cover the bill', async () => (await gateway.spent()) >= provider.bill.dollars - 1e-6);
    expect((await gateway.chat('small')).status).toBe(200);
  }, 60_000);
});
