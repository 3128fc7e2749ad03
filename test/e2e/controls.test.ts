import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { chatLines, submit } from '../support/batches.ts';
import { writeConfig } from '../support/config-folder.ts';
import { adminEnv, manage } from '../support/run-cli.ts';
import { cleanEnv, TURNOUT } from '../support/turnout-process.ts';
import { until } from '../support/until.ts';
import { answerOf, errorOf, nextCall, useGateway } from '../support/use-gateway.ts';

const scene = useGateway({
  layout: [['ingress', 'router', 'executor', 'batcher', 'control'], ['ingress']],
  clients: {
    app: {},
    agent: { budget: { conversation_usd: 0.03 } },
    cached: { cache: {} },
    other: { cache: {} },
    small: { cache: { max_mb: 0.01 } },
    brief: { cache: { ttl_seconds: 1 } },
    narrow: { models: ['small', 'paid'] },
  },
  profiles: {
    aliases: { paid: 'auto:paid' },
    profiles: { paid: { local_model: '*', rules: [{ name: 'all', route: 'acme/big' }], fallback: ['local'] } },
  },
});

const ingresses = () => scene.gateway.withRole('ingress').map(({ url }) => url);
const json = async (path: string): Promise<any> => (await scene.gateway.system('GET', path)).json();
const routeOf = (response: Response) => response.headers.get('x-sibyl-route')?.split(';')[0];

async function inParallel<T>(count: number, work: (n: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  let next = 0;
  const worker = async () => {
    for (let n = next++; n < count; n = next++) results[n] = await work(n);
  };
  await Promise.all(Array.from({ length: 32 }, worker));
  return results;
}

describe('the answer cache', () => {
  const ask = (text: string, fields = {}, asking = {}) =>
    scene.gateway.chat('acme/big', text, fields, { client: 'cached', ...asking });
  const callsDuring = async (work: () => Promise<unknown>) => {
    const before = scene.provider.calls.length;
    await work();
    return scene.provider.calls.length - before;
  };
  const twice = (...asked: Parameters<typeof ask>) =>
    callsDuring(async () => {
      for (const _ of [1, 2]) await (await ask(...asked)).text();
    });

  test('a rerun of 1,000 requests makes no upstream call, through either ingress', async () => {
    const run = (shift: number) =>
      inParallel(1000, async (n) =>
        (await ask(`Line ${n}`, { stream: n % 4 === 0 }, { url: ingresses()[(n + shift) % 2] })).text(),
      );
    const first = await run(0);
    expect(await callsDuring(async () => expect(await run(1)).toEqual(first))).toBe(0);

    const hit = await ask('Line 1', { stream: false });
    expect(Object.fromEntries(hit.headers)).toMatchObject({
      'x-turnout-cache': 'hit',
      'x-turnout-cost-usd': '0',
      'x-sibyl-route': 'acme/big',
    });
    expect(await scene.gateway.decision(hit)).toMatchObject({ cache: 'hit', route: 'acme/big' });
  }, 90_000);

  test('serves the lines of a batch, which the accounts know by its id and tags', async () => {
    const headers = { 'x-turnout-tags': 'nightly' };
    const run = async () =>
      (await submit(scene.gateway, chatLines(20, 'acme/big'), { client: 'cached', headers })).ended();
    const { batch, output } = await run();
    const bodies = (lines: any[]) => lines.map(({ response }) => response.body);
    expect(await callsDuring(async () => expect(bodies((await run()).output)).toEqual(bodies(output)))).toBe(0);

    const usage = () => json('/usage?by=batch&tag=nightly');
    await until('both are on record', async () => (await usage()).total.requests === 40);
    expect((await usage()).rows).toMatchObject([
      { batch: batch.id, cost_usd: batch.turnout.cost_usd },
      { cache_hits: 20, cost_usd: 0 },
    ]);
  });

  test('is for one client, off by default, and can be passed by', async () => {
    expect(await twice('Mine')).toBe(1);
    expect(await twice('Mine', {}, { client: 'other' })).toBe(1);
    expect(await twice('Mine', {}, { client: 'app' })).toBe(2);
    expect(await twice('Mine', {}, { headers: { 'x-turnout-cache': 'bypass' } })).toBe(2);
    scene.provider.script = { text: 'Newer' };
    await ask('Mine', {}, { headers: { 'x-turnout-cache': 'refresh' } });
    scene.provider.script = {};
    expect(await answerOf(await ask('Mine'))).toBe('Newer');
  });

  test.each([
    ['an error', { error: { status: 400 } }, {}],
    ['an answer that ran out of tokens', { finish: 'length' }, {}],
    ['a stream that ran out of tokens', { finish: 'length' }, { stream: true }],
  ] as const)('does not store %s', async (name, script, fields) => {
    scene.provider.script = script;
    expect(await twice(name, fields)).toBe(2);
  });

  test("does not store a local stand-in's answer", async () => {
    const paid = () => scene.gateway.chat('paid', 'During an outage', {}, { client: 'cached' });
    await scene.gateway.system('PUT', '/pauses/provider/acme');
    expect(routeOf(await paid())).toBe('local/small');
    await scene.gateway.system('DELETE', '/pauses/provider/acme');
    expect(routeOf(await paid())).toBe('acme/big');
  });

  test('merges identical requests in flight, and outlasts a first caller who leaves', async () => {
    const calls = await callsDuring(async () => {
      const leaving = new AbortController();
      scene.provider.next({ hold: 'headers', usage: { input: 0, output: 0 } });
      const arrived = nextCall(scene.provider);
      const first = ask('Together', {}, { signal: leaving.signal, client: 'other' }).catch(() => undefined);
      await arrived;
      const rest = Array.from({ length: 20 }, (_, n) =>
        ask('Together', {}, { url: ingresses()[n % 2], client: 'other' }),
      );
      await until('all are waiting', async () => (await scene.gateway.metric('live_requests')) === 21);
      leaving.abort();
      await first;
      expect((await Promise.all(rest)).map(({ status }) => status)).toEqual(Array(20).fill(200));
    });
    expect(calls).toBe(2);
  });

  test('keeps to its size and lifetime', async () => {
    for (let n = 0; n < 20; n++) await ask(`Filler ${n}`, {}, { client: 'small' });
    expect(await twice('Filler 19', {}, { client: 'small' })).toBe(0);
    expect(await twice('Filler 0', {}, { client: 'small' })).toBe(1);
    await ask('Soon gone', {}, { client: 'brief' });
    await until(
      'it expires',
      async () => (await ask('Soon gone', {}, { client: 'brief' })).headers.get('x-turnout-cache') === 'miss',
    );
  });
});

describe('accounts', () => {
  test("the totals of usage equal the provider's own bill", async () => {
    const { gateway, provider } = scene;
    await gateway.idle();
    const totals = async () => (await json('/usage?by=model&client=app&tag=audit&model=acme/big')).total;
    const before = structuredClone(provider.bill);
    const prefix = 'A shared opening. '.repeat(400);
    const responses = await inParallel(120, async (n) => {
      const headers = { 'x-turnout-tags': `audit, ${n % 2 ? '=1+1' : 'team "a"'}` };
      const response = await gateway.chat(
        n % 3 ? 'acme/big' : 'small',
        prefix + n,
        { stream: n % 5 === 0 },
        { headers, url: ingresses()[n % 2] },
      );
      await response.text();
      return response;
    });
    const billed = provider.bill.dollars - before.dollars;
    await until(
      'all are on record',
      async () => (await totals()).requests === 80 && (await totals()).cost_usd > billed - 1e-9,
    );
    expect(await totals()).toMatchObject({
      cost_usd: expect.closeTo(billed, 9),
      completion_tokens: provider.bill.tokens.output - before.tokens.output,
      cache_read_tokens: provider.bill.tokens.cacheRead - before.tokens.cacheRead,
    });
    const call = provider.calls.findLast(({ json }) => JSON.stringify(json).includes('opening. 1"'))!;
    expect(Number(responses[1]!.headers.get('x-turnout-cost-usd'))).toBeCloseTo(call.dollars, 9);

    const csv = await manage(gateway, 'usage --by tag,model --tag audit --csv');
    expect(csv).toMatch(/^tag,model,requests,/);
    expect(csv).toContain(`\r\n'=1+1,acme/big,40,`);
    expect(csv).toContain(`\r\n"team ""a""",local/small,20,`);
    expect(await manage(gateway, 'usage --tag audit')).toMatch(/^total +120 /m);
  });

  test('a request with too many tags is refused', async () => {
    const response = await scene.gateway.chat(
      'small',
      'Hi',
      {},
      { headers: { 'x-turnout-tags': [...'abcdefghi'].join() } },
    );
    expect(await errorOf(response)).toMatchObject({ status: 400, message: expect.stringContaining('up to 8 tags') });
  });

  test('why shows each attempt, and status the fleet', async () => {
    scene.provider.script = { error: { status: 401 } };
    const { id } = await scene.gateway.decision(await scene.gateway.chat('paid'));
    const why = await manage(scene.gateway, `why ${id}`);
    expect(why).toMatch(
      /profile paid, rule "all"[\s\S]*1 +acme\/big +\d+ +\d+ +denied.*\n +2 +local\/small .* answered/,
    );
    expect(await manage(scene.gateway, 'status')).toMatch(
      /Saving +an estimated .* against acme\/big[\s\S]*local\/small/,
    );
    expect((await json('/router/stats')).last[0].id).toBe(id);
  });
});

test('status --watch follows the fleet', async () => {
  const watch = spawn(process.execPath, [TURNOUT, 'status', '--watch'], {
    env: { ...cleanEnv(), ...adminEnv(scene.gateway) },
  });
  onTestFinished(() => void watch.kill());
  const counts = new Set<string>();
  for await (const line of createInterface({ input: watch.stdout })) {
    if (!line.startsWith('Requests')) continue;
    if (counts.add(line).size === 2) break;
    await scene.gateway.chat('small');
  }
  expect(counts.size).toBe(2);
});

test('a client may ask only for its models', async () => {
  const ask = async (model: string) => (await scene.gateway.chat(model, 'Hi', {}, { client: 'narrow' })).status;
  expect(await Promise.all(['small', 'local/small', 'paid', 'acme/big'].map(ask))).toEqual([200, 200, 200, 403]);
  expect((await scene.gateway.openai('narrow').models.list()).data.map(({ id }) => id)).toEqual(['small', 'paid']);
});

describe('pauses', () => {
  const set = async (method: string, what: string) => {
    expect((await scene.gateway.system(method, `/pauses/${what}`)).status).toBe(200);
    await scene.gateway.settled();
  };

  test('a paused client is refused everywhere, with what it had waiting, even while a file is broken', async () => {
    const { gateway, node } = scene;
    const before = node.calls.length;
    node.script = { hold: 'headers' };
    const asked = Array.from({ length: 20 }, (_, n) => gateway.chat('small', `Runaway ${n}`, {}, { client: 'agent' }));
    await until('some are waiting', async () => (await gateway.metric('live_requests')) === 20 && node.inFlight > 0);
    await writeConfig(gateway.configDir, { files: { 'models.json': '[' } });
    await manage(gateway, 'pause client agent');
    await gateway.settled();
    node.script = {};
    const sent = node.calls.length - before;
    node.release();
    expect((await Promise.all(asked)).filter(({ status }) => status === 403)).toHaveLength(20 - sent);
    expect((await gateway.chat('small', 'Hi', {}, { client: 'agent', url: ingresses()[1] })).status).toBe(403);
    expect((await gateway.chat('small')).status).toBe(200);

    await gateway.configure({ files: { 'models.json': '[]' } });
    await manage(gateway, 'resume client agent');
    expect((await gateway.chat('small', 'Hi', {}, { client: 'agent' })).status).toBe(200);
  });

  test('a paused provider gives way to the next route', async () => {
    await set('PUT', 'provider/acme');
    expect(routeOf(await scene.gateway.chat('paid'))).toBe('local/small');
    expect(await errorOf(await scene.gateway.chat('acme/big'))).toMatchObject({
      status: 503,
      message: expect.stringContaining('paused'),
    });
    await set('DELETE', 'provider/acme');
    expect(routeOf(await scene.gateway.chat('paid'))).toBe('acme/big');
  });

  test("a paused client's batch waits, and can itself be paused, resumed and cancelled", async () => {
    const { gateway, node } = scene;
    await set('PUT', 'client/app');
    const before = node.calls.length;
    const [kept, dropped] = [
      await submit(gateway, chatLines(6, 'small')),
      await submit(gateway, chatLines(6, 'small')),
    ];
    await kept.reaches('starts', ({ status }) => status === 'in_progress');
    await manage(gateway, `pause batch ${kept.id}`);
    await gateway.system('POST', `/batches/${dropped.id}/cancel`);
    expect((await dropped.ended()).batch.status).toBe('cancelled');
    expect(await json(`/batches/${kept.id}`)).toMatchObject({
      client: 'app',
      succeeded: 0,
      paused: { code: 'paused' },
    });
    expect(await manage(gateway, 'batch list --client app')).toMatch(
      new RegExp(`^BATCH.*\\n${kept.id} +app +paused +6 `),
    );
    expect(node.calls.length).toBe(before);

    await set('DELETE', 'client/app');
    await manage(gateway, `resume batch ${kept.id}`);
    expect((await kept.ended()).output).toHaveLength(6);
    const { batches, next } = await json('/batches?client=app&limit=1');
    const rest = (await json(`/batches?client=app&after=${next}`)).batches;
    expect([...batches, ...rest].map(({ id }: any) => id).sort()).toEqual([kept.id, dropped.id].sort());
  }, 90_000);

  test('a paused node gets no work until it is resumed', async () => {
    const name = `node/${encodeURIComponent(scene.node.url)}`;
    await set('PUT', name);
    await until(
      'it has no slots',
      async () => (await scene.gateway.metric('fleet_slots', { lane: 'local/small' })) === 0,
    );
    const before = scene.node.calls.length;
    const asked = scene.gateway.chat('small');
    await until('it is waiting', async () => (await json('/status')).lanes.some(({ waiting }: any) => waiting === 1));
    expect([scene.node.calls.length, (await json('/status')).nodes[0].paused]).toEqual([before, true]);
    await set('DELETE', name);
    expect((await asked).status).toBe(200);
    expect((await scene.gateway.system('PUT', '/pauses/node/unknown')).status).toBe(404);
  });
});

describe('budgets', () => {
  // A cent for each answer.
  const cent = { usage: { input: 0, output: 1000 } };
  const ask = (asking: object, text = 'Go on') => scene.gateway.chat('acme/big', text, { max_tokens: 1000 }, asking);
  const inConversation = (name: string, n = 0) => ({
    client: 'agent',
    headers: { 'x-turnout-conversation': name },
    url: ingresses()[n % 2],
  });
  const answered = (responses: Response[]) => responses.filter(({ status }) => status === 200).length;

  test('a runaway conversation spends only its own, and holds up no other', async () => {
    scene.provider.script = (call) =>
      JSON.stringify(call.json).includes('Go on') ? { ...cent, hold: 'headers' } : cent;
    const runaway = Array.from({ length: 30 }, (_, n) => ask(inConversation('runaway', n)));
    await until('it waits for its own holds', async () => (await scene.gateway.metric('hold_waiting_requests')) === 28);
    expect((await ask(inConversation('calm'), 'Hello')).status).toBe(200);
    scene.provider.script = cent;
    await until('both calls are there', () => scene.provider.inFlight === 2);
    scene.provider.release();
    const responses = await Promise.all(runaway);
    expect(answered(responses)).toBe(3);
    expect((await errorOf(responses.find(({ status }) => status === 429)!)).message).toContain('this conversation');
  });

  test('without a header, a conversation is known by how it opens', async () => {
    scene.provider.script = cent;
    const statuses: number[] = [];
    const messages = [{ role: 'user', content: 'Fix the build' }];
    for (let turn = 0; turn < 4; turn++) {
      statuses.push(
        (await scene.gateway.chat('acme/big', '', { messages, max_tokens: 1000 }, { client: 'agent' })).status,
      );
      messages.push({ role: 'assistant', content: 'Done' }, { role: 'user', content: `Again ${turn}` });
    }
    expect(statuses).toEqual([200, 200, 200, 429]);
  });

  test("the fleet's budget counts every client, and what was spent before it was set", async () => {
    const { gateway, provider } = scene;
    provider.script = cent;
    const spent = () => gateway.metric('spend_usd_total');
    const limit = (await spent()) + 0.05;
    await manage(gateway, `budget --daily-usd ${limit.toFixed(9)}`);
    await gateway.settled();
    const responses = await inParallel(40, (n) =>
      ask({ client: n % 2 ? 'app' : 'agent', url: ingresses()[n % 2] }, `Spree ${n}`),
    );
    expect(answered(responses)).toBe(5);
    expect((await errorOf(responses.at(-1)!)).message).toContain('of the fleet');
  });
});
