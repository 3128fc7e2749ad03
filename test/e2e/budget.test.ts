import { describe, expect, test } from 'vitest';
import { until } from '../support/until.ts';
import { answerOf, errorOf, nextCall, useGateway } from '../support/use-gateway.ts';

const daily = (daily_usd: number) => ({ budget: { daily_usd } });
const clients = {
  app: {},
  many: daily(0.1),
  dear: daily(0.1),
  greedy: daily(0.05),
  patient: daily(0.05),
  leaver: daily(1),
  monthly: { budget: { monthly_usd: 0.001 } },
  mover: daily(5),
};
const profiles = { profiles: { auto: { local_model: 'small', rules: [{ name: 'cloud', route: 'acme/big' }] } } };
const files = {
  'log/usage.json': JSON.stringify({ days: { [new Date().toISOString().slice(0, 10)]: { mover: 5 } } }),
};

describe.each([
  ['one process', 'one process' as const],
  [
    'two ingresses and two executors',
    [['control', 'router', 'classifier'], ['ingress'], ['ingress'], ['executor'], ['executor']],
  ],
])('%s', (_name, layout) => {
  const scene = useGateway({ layout, clients, profiles, files });

  async function burst(client: string, count: number, tokens: number) {
    const { gateway, provider } = scene;
    const before = { ...provider.bill };
    provider.script = { tokens, delayMs: 100 };
    const urls = gateway.withRole('ingress').map(({ url }) => url);
    const responses = await Promise.all(
      Array.from({ length: count }, (_, n) =>
        gateway.chat('acme/big', `Request ${n}`, { max_tokens: tokens }, { client, url: urls[n % urls.length] }),
      ),
    );
    return { responses, billed: provider.bill.dollars - before.dollars, calls: provider.bill.calls - before.calls };
  }

  test('200 requests at once spend most of a budget, and never more', async () => {
    const { responses, billed } = await burst('many', 200, 120);

    expect(billed).toBeLessThanOrEqual(0.1);
    expect(billed).toBeGreaterThanOrEqual(0.08);
    expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([200, 429]));
    await until('usage.json has the bill', async () => Math.abs((await scene.gateway.spent('many')) - billed) < 1e-9);
  });

  test('of 100 requests at a cent each, a budget of ten cents lets at most ten through', async () => {
    const { responses, billed, calls } = await burst('dear', 100, 1000);

    expect(calls).toBeLessThanOrEqual(10);
    expect(billed).toBeLessThanOrEqual(0.1);
    const refused = responses.find(({ status }) => status === 429)!;
    expect(refused.headers.get('x-should-retry')).toBe('false');
    expect((await errorOf(refused)).message).toContain('daily budget of $0.1');
  });

  test('a huge allowance is cut to fit, and a request that is blocked only by that hold waits its turn', async () => {
    const { gateway, provider } = scene;
    const call = nextCall(provider.next({ hold: 'headers' }));
    const first = gateway.chat('acme/big', 'Hi', { max_tokens: 128_000 }, { client: 'greedy' });
    await (await call).held;
    const second = gateway.chat('acme/big', 'Hi again', { max_tokens: 100 }, { client: 'greedy' });
    await until('the second waits', () => gateway.metric('hold_waiting_requests'));
    expect((await gateway.chat('acme/big')).status).toBe(200);
    provider.release();

    expect((await first).headers.get('x-turnout-max-tokens')).toBe(`${(await call).json.max_tokens}`);
    expect((await call).json.max_tokens).toBeLessThan(5000);
    expect((await second).status).toBe(200);
  });

  test('a request that needs the whole budget is not overtaken by small ones at another ingress', async () => {
    const { gateway, provider } = scene;
    const urls = gateway.withRole('ingress').map(({ url }) => url);
    const ask = (max_tokens: number, url?: string) =>
      gateway.chat('acme/big', 'Hi', { max_tokens }, { client: 'patient', url });
    const before = provider.calls.length;
    const allowances = () => provider.calls.slice(before).map(({ json }) => json.max_tokens);
    const waiting = () => gateway.metric('hold_waiting_requests');

    const call = nextCall(provider.next({ hold: 'headers' }));
    const responses = [ask(100, urls.at(-1))];
    await (await call).held;
    responses.push(ask(128_000, urls[0]));
    await until('the large one waits', waiting);
    responses.push(ask(101, urls.at(-1)));
    await until('the next small one waits or goes', async () => allowances().length > 1 || (await waiting()) === 2);
    provider.release();

    expect((await Promise.all(responses)).map(({ status }) => status)).toEqual([200, 200, 200]);
    expect(allowances()).toEqual([100, expect.toSatisfy((tokens) => tokens > 4000), 101]);
  });

  test('an abandoned stream is charged once, as an estimate', async () => {
    const { gateway, provider } = scene;
    const call = nextCall(provider.next({ tokens: 1000, hold: 200 }));
    const response = await gateway.chat(
      'acme/big',
      'word '.repeat(2400),
      { stream: true, max_tokens: 1000 },
      { client: 'leaver' },
    );
    let seen = '';
    for await (const bytes of response.body!) {
      seen += Buffer.from(bytes);
      if (seen.split('\n\n').length > 200) break;
    }
    await (await call).closed;

    const decision = await gateway.decision(response);
    expect(decision).toMatchObject({ status: 499, estimated: true });
    expect(decision.prompt_tokens).toBeGreaterThanOrEqual(3000);
    expect(decision.completion_tokens).toBeGreaterThanOrEqual(190);
    expect(decision.completion_tokens).toBeLessThan(400);
    await until('usage.json has it', async () => (await gateway.spent('leaver')) === decision.cost_usd);
  });

  test('a spent monthly budget sends a profile to its local model', async () => {
    expect(await answerOf(await scene.gateway.chat('auto', 'Hi', {}, { client: 'monthly' }))).toBe('Hello from small.');
    expect((await errorOf(await scene.gateway.chat('acme/big', 'Hi', {}, { client: 'monthly' }))).message).toContain(
      'monthly',
    );
  });

  test("Sibyl's spend of today still counts", async () => {
    expect((await scene.gateway.chat('acme/big', 'Hi', {}, { client: 'mover' })).status).toBe(429);
    expect(await scene.gateway.spent('mover')).toBe(5);
  });

  test('a model without a price is closed to a budget, and logged as unpriced for others', async () => {
    expect((await scene.gateway.chat('acme/mystery', 'Hi', {}, { client: 'leaver' })).status).toBe(429);
    expect(await scene.gateway.decision(await scene.gateway.chat('acme/mystery'))).toMatchObject({
      status: 200,
      unpriced: true,
    });
    await scene.gateway.idle();
  });
});
