import { describe, expect, test } from 'vitest';
import { nodeEnv } from '../support/gateway.ts';
import { until } from '../support/until.ts';
import { answerOf, nextCall, useGateway } from '../support/use-gateway.ts';

const env = { TURNOUT_LEASE_SECONDS: '2' };
const clients = { app: {}, mixed: { budget: { daily_usd: 1 } }, orphan: { budget: { daily_usd: 0.06 } } };
const FIVE_CENTS = { max_tokens: 4900 };

describe('a fleet whose processes die', () => {
  const layout = [['control', 'router', 'classifier'], ['ingress'], ['executor']];
  const scene = useGateway({ layout, env, clients, acme: { timeout_seconds: 8 } });

  test('a paused executor loses its call to another, stops it on waking, and each attempt is charged once', async () => {
    const { gateway, provider } = scene;
    const sleeper = gateway.withRole('executor')[0]!;
    const call = nextCall(provider.next({ hold: 'headers' }));
    const response = gateway.chat('acme/big', 'Hi', { max_tokens: 100 });
    await (await call).held;
    const standIn = await gateway.spawn(['executor']);
    sleeper.signal('SIGSTOP');
    expect(await answerOf((await response).clone())).toBe('Hello from big.');
    sleeper.signal('SIGCONT');
    await (await call).closed;

    const decision = await gateway.decision(await response);
    expect((await call).aborted).toBe(true);
    expect(decision.attempts!.map(({ result }) => result)).toEqual(['lost', 'answered']);
    await until('usage.json has both', async () => (await gateway.spent()) === decision.cost_usd);
    await standIn.stop();
    await gateway.settled();
  });

  test('holds come back after errors, aborts and a killed executor', async () => {
    const { gateway, provider } = scene;
    const ask = (text: string, signal?: AbortSignal) =>
      gateway.chat('acme/big', text, FIVE_CENTS, { client: 'mixed', signal }).then(
        ({ status }) => status,
        () => 'left',
      );
    const ten = (text: string, signal?: AbortSignal) =>
      Promise.all(Array.from({ length: 10 }, () => ask(text, signal)));

    provider.script = { error: { status: 500, headers: { 'retry-after-ms': '1' } } };
    expect(await ten('fail')).toEqual(Array(10).fill(500));

    provider.script = { hold: 'headers' };
    const leaving = new AbortController();
    const left = ten('leave', leaving.signal);
    await until('ten are running', () => provider.inFlight === 10);
    leaving.abort();
    await left;
    await gateway.idle();

    const orphaned = ten('crash');
    await until('ten are running', () => provider.inFlight === 10);
    const executor = gateway.withRole('executor')[0]!;
    await executor.stop('SIGKILL');
    provider.script = {};
    await gateway.restart(executor);
    expect(await orphaned).toEqual(Array(10).fill(200));

    await gateway.idle();
    expect(await ask('ordinary')).toBe(200);
    await until('the lost calls cost their holds', async () => (await gateway.spent('mixed')) > 0.49);
    expect(await gateway.spent('mixed')).toBeLessThan(0.6);
  });

  test("a killed ingress's call is stopped, and its hold counts as spent", async () => {
    const { gateway, provider } = scene;
    const call = nextCall(provider.next({ hold: 'headers' }));
    const doomed = gateway.chat('acme/big', 'Hi', FIVE_CENTS, { client: 'orphan' }).catch(() => 'cut');
    await (await call).held;
    const ingress = gateway.withRole('ingress')[0]!;
    await ingress.stop('SIGKILL');
    await Promise.all([gateway.restart(ingress), doomed, (await call).closed]);

    const response = await gateway.chat('acme/big', 'Hi', FIVE_CENTS, { client: 'orphan' });
    expect(Number(response.headers.get('x-turnout-max-tokens'))).toBeLessThan(1100);
    await until('usage.json has it', async () => (await gateway.spent('orphan')) > 0.049);
  });

  test('requests wait out a restart of the router', async () => {
    const { gateway } = scene;
    const brain = gateway.withRole('router')[0]!;
    await brain.stop('SIGKILL');
    const [response] = await Promise.all([gateway.chat('auto'), gateway.restart(brain)]);
    expect(await answerOf(response)).toBe('Hello from small.');
  });

  test('on SIGTERM an executor finishes its call and leaves the waiting work to the next one', async () => {
    const { gateway, node } = scene;
    await gateway.settled();
    const call = nextCall(node.next({ hold: 'headers' }));
    const running = gateway.chat('small');
    await (await call).held;
    const executor = gateway.withRole('executor')[0]!;
    executor.signal('SIGTERM');
    await until(
      'it takes no more',
      async () => !(await gateway.withRole('ingress')[0]!.metrics()).includes('fleet_slots{'),
    );
    const waiting = gateway.chat('small');
    node.release();

    expect([(await running).status, await executor.exited]).toEqual([200, 0]);
    await gateway.spawn(['executor'], nodeEnv(node));
    expect((await waiting).status).toBe(200);
  });
});

describe('one process', () => {
  const scene = useGateway({
    env: { TURNOUT_EMBEDDING_MODEL_DIR: '/nonexistent' },
    profiles: {
      profiles: {
        auto: { local_model: 'small', rules: [{ name: 'unlabelled', when: { task: ['unknown'] }, route: 'local' }] },
      },
    },
  });

  test('without an embedding model, requests flow with unknown labels and /ready says why', async () => {
    expect((await scene.gateway.chat('auto')).headers.get('x-sibyl-route')).toContain('rule="unlabelled"');
    const ready = await fetch(`${scene.gateway.url}/ready`);
    expect([ready.status, await ready.text()]).toEqual([200, expect.stringContaining('/nonexistent')]);
    await scene.gateway.processes[0]!.logged(/"level":"warn".*nonexistent/);
  });

  test('on SIGTERM it finishes a running stream and records it before it exits', async () => {
    const { gateway, provider } = scene;
    const [process] = gateway.processes;
    const call = nextCall(provider.next({ hold: 1 }));
    const response = await gateway.chat('acme/big', 'Hi', { stream: true });
    process!.signal('SIGTERM');
    await process!.logged(/draining/);
    provider.release();

    expect(await response.text()).toContain('[DONE]');
    expect(await process!.exited).toBe(0);
    expect(await gateway.spent()).toBeCloseTo((await call).dollars, 9);
    expect((await gateway.decisions()).at(-1)).toMatchObject({ route: 'acme/big', status: 200 });
  });
});
