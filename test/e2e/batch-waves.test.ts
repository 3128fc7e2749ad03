import { afterAll, afterEach, beforeAll, expect, inject, test } from 'vitest';
import { chatLine, chatLines, idsOf, prefixedLines, submit } from '../support/batches.ts';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway } from '../support/gateway.ts';
import { until } from '../support/until.ts';
import { type AnthropicDesk, startAnthropicDesk } from '../upstreams/batches/anthropic.ts';
import { type OpenAiDesk, startOpenAiDesk } from '../upstreams/batches/openai.ts';

let gateway: Gateway;
let desks: { acme: OpenAiDesk; claude: AnthropicDesk };
const both = () => Object.values(desks);
const DAY = { completion_window: '24h' };

beforeAll(async () => {
  desks = {
    acme: await startOpenAiDesk({ key: PROVIDER_KEY }),
    claude: await startAnthropicDesk({ key: PROVIDER_KEY }),
  };
  gateway = await Gateway.start({
    redisUrl: inject('redisUrl'),
    layout: [['ingress', 'classifier', 'router', 'executor', 'control', 'calibration'], ['batcher']],
    env: { TURNOUT_LEASE_SECONDS: '2' },
    clients: { app: { budget: { daily_usd: 100 } }, direct: { provider_batch: false }, keen: { calibrate: true } },
    profiles: {
      calibration: { sample_rate: 1, daily_usd: 0, no_seed: true },
      profiles: { auto: { local_model: 'small', rules: [{ name: 'paid', route: 'acme/big' }] } },
    },
    providers: {
      acme: { upstream: desks.acme.live, batch_min_seconds: 1 },
      claude: { upstream: desks.claude.live, type: 'anthropic', batch_min_seconds: 1 },
    },
  });
});
afterEach(async () => {
  for (const desk of both()) Object.assign(desk, { hitRate: 1, stallAfter: Infinity, onCreated: undefined });
  await until("the providers' copies are deleted", () => both().every(({ copies }) => copies.length === 0));
});
afterAll(() => Promise.all([gateway?.stop(), ...both().map((desk) => desk.close())]));

/** What both providers have seen since this call. */
function watch() {
  const marks = both().map((desk) => ({
    desk,
    dollars: desk.dollars,
    batches: desk.batches.length,
    live: desk.live.calls.length,
  }));
  return () => ({
    dollars: marks.reduce((sum, { desk, dollars }) => sum + desk.dollars - dollars, 0),
    waves: marks.map(({ desk, batches }) => desk.batches.slice(batches).map(({ lines }) => lines.length)),
    live: marks.map(({ desk, live }) => desk.live.calls.length - live),
  });
}

const mixed = (each: number) =>
  Array.from({ length: each * 2 }, (_, n) => chatLine(n, n % 2 ? 'claude/big' : 'acme/big'));

test("lines go through each provider's batch API at half price, and a secret goes to neither", async () => {
  const seen = watch();
  const secret = chatLine('secret', 'claude/big', {}, `My key is AKIA${'Q7'.repeat(4)}ZX3MPL4B`);
  const lines = mixed(10);
  const { batch, output, errors } = await (await submit(gateway, [...lines, secret], DAY)).ended();

  expect(output.map(({ custom_id }) => custom_id)).toEqual(lines.map(({ custom_id }) => custom_id));
  expect(output[1].response.body.choices[0].message.content).toBe('Hello from big.');
  expect(errors).toMatchObject([{ custom_id: 'secret', response: { status_code: 403 } }]);
  expect(seen()).toMatchObject({ waves: [[10], [10]], live: [0, 0] });
  expect(batch.turnout.cost_usd).toBeCloseTo(seen().dollars, 9);
  expect(batch.turnout.list_usd).toBeCloseTo(seen().dollars * 2, 9);
  await until(
    'the client is charged the same',
    async () => Math.abs((await gateway.spent().catch(() => 0)) - seen().dollars) < 1e-8,
  );
});

test("a provider's batch is sampled for calibration, and takes feedback", async () => {
  const seen = watch();
  const { output } = await (await submit(gateway, chatLines(10, 'auto'), { ...DAY, client: 'keen' })).ended();
  expect(seen()).toMatchObject({ waves: [[10], []], live: [0, 0] });
  await until(
    'ten samples wait',
    async () => (await gateway.metric('calibration_samples', { state: 'pending' })) === 10,
  );
  const told = await gateway.post('/v1/feedback', { id: output[0].response.request_id, ok: true }, { client: 'keen' });
  expect(told.status).toBe(200);
});

test('a client with provider_batch: false is served live', async () => {
  const seen = watch();
  await (await submit(gateway, mixed(2), { ...DAY, client: 'direct' })).ended();
  expect(seen()).toMatchObject({ waves: [[], []], live: [2, 2] });
});

test('near the deadline the waves are cancelled, what is done is kept, and the rest goes live', async () => {
  const seen = watch();
  for (const desk of both()) desk.stallAfter = 3;
  const { batch, output } = await (await submit(gateway, mixed(5), { completion_window: '8s' })).ended();

  expect([batch.status, output.length]).toEqual(['completed', 10]);
  expect(seen()).toMatchObject({ waves: [[5], [5]], live: [2, 2] });
  expect(batch.turnout.cost_usd).toBeCloseTo(seen().dollars, 9);
});

test('a cancel reaches the providers, and keeps what they have answered', async () => {
  const seen = watch();
  for (const desk of both()) desk.stallAfter = 3;
  const lines = mixed(5);
  const job = await submit(gateway, lines, DAY);
  await job.reaches('is at the providers', ({ at_provider }) => at_provider === 10);
  await until('three lines of each are answered', () =>
    both().every(({ batches }) => batches.at(-1)!.lines[2]!.answer),
  );
  await job.order('cancel');
  const { output, ids } = await job.ended();

  expect([ids, output.length, seen().live]).toEqual([idsOf(lines), 6, [0, 0]]);
});

test('a wave is never submitted twice, though its answer is lost or the batcher dies before it comes', async () => {
  const seen = watch();
  const batcher = gateway.withRole('batcher')[0]!;
  desks.acme.onCreated = () => 'lost';
  desks.claude.onCreated = () => batcher.stop('SIGKILL');
  const job = await submit(gateway, mixed(5), DAY);
  await batcher.exited;
  await gateway.restart(batcher);
  const { batch, output } = await job.ended();

  expect(output).toHaveLength(10);
  expect(seen()).toMatchObject({ waves: [[5], [5]], live: [0, 0] });
  expect(batch.turnout.cost_usd).toBeCloseTo(seen().dollars, 9);
});

test('a provider that has no room gets smaller waves', async () => {
  const seen = watch();
  desks.acme.room = 5;
  const { output } = await (await submit(gateway, chatLines(8, 'acme/big'), DAY)).ended();
  desks.acme.room = Infinity;
  expect([output.length, seen().waves[0], seen().live]).toEqual([8, [0, 4, 4], [0, 0]]);
});

test('waves stay within max_usd', async () => {
  const seen = watch();
  desks.acme.workers[0].script = { tokens: 100 };
  const job = await submit(gateway, chatLines(30, 'acme/big'), { ...DAY, metadata: { max_usd: '0.003' } });
  await job.reaches('stalls', ({ paused }) => paused?.code === 'budget_exceeded');
  await job.order('cancel');
  await job.ended();
  desks.acme.workers[0].script = {};
  expect(seen().dollars).toBeGreaterThan(0.001);
  expect(seen().dollars).toBeLessThanOrEqual(0.003);
});

test('when a first wave shows that batches miss the prompt cache, the rest goes live', async () => {
  const seen = watch();
  desks.claude.hitRate = 0.3;
  await (await submit(gateway, prefixedLines(70, 1, 2000, 'claude/big'), DAY)).ended();
  expect(seen()).toMatchObject({ waves: [[], [50]], live: [0, 20] });
  expect(desks.claude.live.bill.cacheWrites).toBe(1);
  // Even the first of them is marked, so no prefix is paid for as plain input.
  expect(desks.claude.live.bill.tokens.input).toBeLessThan(1000);
});
