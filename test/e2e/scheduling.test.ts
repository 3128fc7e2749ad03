import { afterAll, afterEach, beforeAll, describe, expect, inject, test } from 'vitest';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway } from '../support/gateway.ts';
import { until } from '../support/until.ts';
import { errorOf, nextCall, useGateway } from '../support/use-gateway.ts';
import { startAnthropic } from '../upstreams/anthropic.ts';
import { startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';

const many = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const statuses = async (responses: Promise<Response>[]) => [
  ...new Set((await Promise.all(responses)).map(({ status }) => status)),
];
const waiting = (gateway: Gateway, count: number) =>
  until(`${count} wait`, async () => (await gateway.metric('lane_waiting_requests')) === count);
const MANUAL = 'Follow the rules. '.repeat(1400);

describe('one node', () => {
  const scene = useGateway({
    node: {
      models: {
        small: { slots: 4 },
        a: { slots: 4 },
        b: { slots: 4 },
        helper: {},
        pooled: { context: 4000 },
        hidden: { context: 4000 },
        strict: { slots: 4, concurrencyLimit: 2 },
      },
      groups: [{ members: ['helper'], exclusive: false }],
      loadMs: 200,
    },
    clients: { app: {}, other: {}, slow: { limits: { requests_per_minute: 1 } } },
    env: { TURNOUT_REQUEST_TIMEOUT_SECONDS: '25' },
    files: { 'models.json': '[{ "id": "hidden", "pool_tokens": 0 }]' },
    profiles: {
      scheduling: { max_wait_seconds: 2 },
      profiles: {
        auto: { local_model: 'small', fallback: ['acme/big'], local_wait_seconds: 1 },
        hurried: { local_model: 'small', fallback: ['acme/big'], lane_wait_seconds: 1.2 },
      },
    },
  });

  /** Takes every slot of a model until the function that it returns is called. */
  async function occupy(model: string) {
    const { gateway, node } = scene;
    const first = node.calls.length;
    node.next(...many(4, () => ({ hold: 'headers' as const })));
    const held = many(4, () => gateway.chat(model));
    await Promise.all(many(4, async (n) => (await node.arrived(first + n + 1)).held));
    return () => {
      node.release();
      return Promise.all(held);
    };
  }

  test('a busy lane moves work to a provider only where the profile limits lane time', async () => {
    const { gateway } = scene;
    const free = await occupy('small');
    const patient = gateway.chat('auto');
    await waiting(gateway, 1);
    expect((await gateway.chat('auto:hurried')).headers.get('x-sibyl-route')).toMatch(/^acme/);
    expect(await gateway.metric('node_slots_busy', { node: scene.node.url, model: 'small' })).toBe(4);
    expect(await gateway.metric('lane_oldest_wait_seconds')).toBeGreaterThan(1);
    await free();
    expect((await patient).headers.get('x-sibyl-route')).toMatch(/^local/);
  });

  test("one request goes before another client's backlog", async () => {
    const { gateway, node } = scene;
    const free = await occupy('small');
    const backlog = many(60, () => gateway.chat('small'));
    await waiting(gateway, 60);
    const single = gateway.chat('small', 'Mine', {}, { client: 'other' });
    await waiting(gateway, 61);
    const first = node.calls.length;
    await Promise.all([free(), single, ...backlog]);
    expect(node.calls.slice(first).findIndex(({ raw }) => raw.includes('Mine'))).toBeLessThan(8);
  });

  test('60 jobs that alternate between two models take two loads and meet no 429', async () => {
    const { gateway, node } = scene;
    const free = await occupy('small');
    const jobs = many(60, (n) => gateway.chat('ab'[n % 2]!));
    await waiting(gateway, 60);
    await free();
    expect([await statuses(jobs), node.counters.loads, node.counters.refused]).toEqual([[200], 2, 0]);
    expect(await gateway.metric('node_swaps_total')).toBe(2);
  });

  test('one request for another model gets past an endless flow', async () => {
    const { gateway, node } = scene;
    node.script = { delayMs: 50 };
    let answered = false;
    const flow = many(12, async () => {
      while (!answered) await gateway.chat('a');
    });
    await until('the flow has its model', () => node.loaded.includes('a') && node.inFlight === 4);
    const response = await gateway.chat('b');
    answered = true;
    await Promise.all(flow);
    expect(response.status).toBe(200);
  });

  test('a model that was seen to load beside another no longer waits for it', async () => {
    const { gateway, node } = scene;
    const probed = async () => {
      const from = node.gets.length;
      await until('a probe has ended', () => node.gets.slice(from).filter((path) => path === '/running').length > 1);
    };
    for (const model of ['a', 'helper', 'b', 'a']) {
      await gateway.chat(model);
      if (model !== 'b') await probed();
    }
    const free = await occupy('a');
    expect(node.loaded).toEqual(['a']);
    expect((await gateway.chat('helper')).status).toBe(200);
    await free();
  });

  const large = (model: string) => many(4, (n) => scene.gateway.chat(model, `${n}`.repeat(4400), { max_tokens: 20 }));

  test('requests that would overflow a shared pool together take turns', async () => {
    scene.node.script = { delayMs: 100 };
    expect([await statuses(large('pooled')), scene.node.counters.killed]).toEqual([[200], 0]);
  });

  test('after an overflow that was not foreseen, each runs alone', async () => {
    const { node } = scene;
    node.next(...many(3, () => ({ hold: 'headers' as const })));
    expect([await statuses(large('hidden')), node.counters.killed]).toEqual([[200], 4]);
  });

  test("llama-swap's empty 502 is tried again on the same node", async () => {
    scene.node.next({ error: { status: 502, body: '', headers: { 'content-length': '0' } } });
    const response = await scene.gateway.chat('auto');
    expect([response.status, response.headers.get('x-sibyl-route')]).toEqual([200, expect.stringMatching(/^local/)]);
  });

  test("llama-swap's own limit is learned, and no caller sees its 429", async () => {
    const { gateway, node } = scene;
    node.script = { delayMs: 30 };
    expect(await statuses(many(30, () => gateway.chat('strict')))).toEqual([200]);
    expect(await gateway.metric('slots', { lane: 'local/strict' })).toBeLessThanOrEqual(2);
  });

  test("a request that its client's limit would keep past the deadline gets a 429 at once, and no fallback", async () => {
    const ask = () => scene.gateway.chat('auto', 'Hi', {}, { client: 'slow' });
    expect((await ask()).status).toBe(200);
    const response = await ask();
    expect(Number(response.headers.get('retry-after'))).toBeGreaterThan(10);
    expect(await errorOf(response)).toMatchObject({ status: 429, code: 'client_limit' });
  });
});

describe('two ingresses, two nodes and three providers', async () => {
  const nodes = await Promise.all(many(2, () => startNode({ preload: ['small'], slots: 4 })));
  const claude = await startAnthropic({ key: PROVIDER_KEY });
  const openai = await startProvider({ key: PROVIDER_KEY });
  const limited = await startProvider({ key: PROVIDER_KEY, limits: { requests: 20, windowMs: 1000 } });
  const upstreams = [...nodes, claude, openai, limited];
  let gateway: Gateway;
  const either = (n: number, client = 'app') => ({ url: gateway.withRole('ingress').at(n % 2)!.url, client });

  beforeAll(async () => {
    gateway = await Gateway.start({
      redisUrl: inject('redisUrl'),
      layout: [['control', 'router', 'executor'], ['ingress', 'executor'], ['ingress']],
      nodes,
      providers: {
        claude: { upstream: claude, type: 'anthropic' },
        openai: { upstream: openai },
        limited: { upstream: limited },
      },
      clients: { app: {}, pair: { limits: { concurrency: 2 } }, thrifty: { budget: { daily_usd: 1 } } },
      profiles: { scheduling: { stall_seconds: 1 } },
      env: { TURNOUT_LEASE_SECONDS: '3' },
    });
  });
  afterEach(() => {
    for (const upstream of upstreams) upstream.script = {};
  });
  afterAll(() => Promise.all([gateway?.stop(), ...upstreams.map((upstream) => upstream.close())]));

  test("requests that differ only in Claude Code's billing line go to one node, and hit its cache", async () => {
    for (const n of [0, 1, 2]) {
      const system = [`x-anthropic-billing-header: cch=0000${n};`, MANUAL].map((text) => ({ type: 'text', text }));
      const body = { model: 'small', max_tokens: 50, system, messages: [{ role: 'user', content: 'Hi' }] };
      expect((await gateway.post('/v1/messages', body, either(n))).status).toBe(200);
    }
    expect(nodes.map(({ calls }) => calls.length).sort()).toEqual([0, 3]);
    // The scheduler may be in the other process, and hear of the last answer after its caller.
    const hits = () => gateway.metric('node_prompt_tokens_total', { cache: 'hit' });
    await expect.poll(hits, { timeout: 10_000 }).toBeGreaterThan(12_000);
    expect(await gateway.metric('node_slots')).toBe(8);
  });

  test("a client's concurrency holds across ingresses", async () => {
    openai.script = { hold: 'headers' };
    const requests = many(8, (n) => gateway.chat('openai/big', 'Hi', {}, either(n, 'pair')));
    await Promise.all([waiting(gateway, 6), (await openai.arrived(2)).held]);
    expect(openai.calls).toHaveLength(2);
    openai.script = {};
    openai.release();
    expect(await statuses(requests)).toEqual([200]);
  });

  const withManual = (model: string, n: number, client?: string, system: unknown = MANUAL) =>
    gateway.post(
      '/v1/messages',
      { model, max_tokens: 20, system, messages: [{ role: 'user', content: `Question ${n}` }] },
      either(n, client),
    );

  test("a repeated prefix is written to Anthropic's cache once, and a client's own markers are left alone", async () => {
    claude.script = { delayMs: 100 };
    expect(await statuses(many(24, (n) => withManual('claude/big', n)))).toEqual([200]);
    expect([claude.bill.cacheWrites, claude.bill.tokens.cacheRead > 20 * 6000]).toEqual([1, true]);

    const own = [{ type: 'text', text: MANUAL, cache_control: { type: 'ephemeral', ttl: '1h' } }];
    await withManual('claude/big', 0, 'app', own);
    expect(claude.calls.at(-1)!.raw.match(/cache_control/g)).toHaveLength(1);
    expect(claude.calls.at(-1)!.json.system).toEqual(own);
  });

  test('OpenAI gets one cache key for one prefix, and a hold counts less once the prefix has been counted', async () => {
    const held: number[] = [];
    for (const n of [0, 1]) {
      const call = nextCall(openai.next({ hold: 'headers' }));
      const response = withManual('openai/big', n, 'thrifty');
      await (await call).held;
      held.push(await gateway.metric('held_usd'));
      openai.release();
      await response;
      await gateway.idle();
    }
    const [first, second] = openai.calls.slice(-2);
    expect(second!.json.prompt_cache_key).toBe(first!.json.prompt_cache_key ?? 'none');
    expect(held[1]).toBeLessThan(held[0]! / 3);
    expect(held[1]).toBeGreaterThan(first!.dollars);
  });

  test("a burst is paced to a provider's stated limit", async () => {
    expect(await statuses(many(60, (n) => gateway.chat('limited/big', 'Hi', {}, either(n))))).toEqual([200]);
    expect(limited.limits.refused).toBeLessThan(15);
  });

  test('when a node hangs behind a good health check, only the stream that had begun there fails', async () => {
    for (const node of nodes) node.script = { tokens: 20, tokenMs: 20 };
    const counts = nodes.map(({ calls }) => calls.length);
    const begun = await gateway.chat('small', 'Hi', { stream: true });
    const hung = nodes.find(({ calls }, n) => calls.length > counts[n]!)!;
    hung.hang();
    expect(await statuses(many(16, (n) => gateway.chat('small', 'Hi', { stream: n > 7 }, either(n))))).toEqual([200]);
    expect(await begun.text()).toContain('node_stalled');
    hung.resume();
  });

  test('waiting and running work outlives the ingress that scheduled it', async () => {
    const [older, other] = gateway.withRole('ingress');
    const newest = await gateway.spawn(['ingress']);
    await gateway.settled();
    const first = openai.calls.length;
    openai.script = { hold: 'headers' };
    const requests = many(6, () => gateway.chat('openai/big', 'Hi', {}, { url: newest.url, client: 'pair' }));
    await Promise.all([waiting(gateway, 4), (await openai.arrived(first + 2)).held]);
    await Promise.all([older!.stop('SIGKILL'), other!.stop('SIGKILL')]);
    await gateway.settled();
    await waiting(gateway, 4);
    openai.script = {};
    openai.release();
    expect(await statuses(requests)).toEqual([200]);
  });
});
