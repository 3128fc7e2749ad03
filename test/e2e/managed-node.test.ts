import { existsSync } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { packagePath } from '../../libs/common/package-path.ts';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway } from '../support/gateway.ts';
import { ggufFile } from '../support/gguf.ts';
import { HELP } from '../support/machines.ts';
import { joinNode, turnoutModels } from '../support/managed-node.ts';
import type { TurnoutProcess } from '../support/turnout-process.ts';
import { until } from '../support/until.ts';
import { answerOf, nextCall } from '../support/use-gateway.ts';
import { HUB_TOKEN, SimulatedHub } from '../upstreams/hub.ts';
import { startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';

const hub = await new SimulatedHub().listen();
const server = await startNode({ models: ['small', 'big-q4_k_m'] });
const provider = await startProvider({ key: PROVIDER_KEY });
const env = {
  PATH: [packagePath('test/upstreams/programs'), process.env.PATH].join(delimiter),
  HF_ENDPOINT: hub.url,
  SIMULATED_NODE_URL: server.url,
  SIMULATED_HELP: HELP,
};
let gateway: Gateway;
let node: TurnoutProcess;

const onNode = (path: string) => join(gateway.home, 'gpu', path);
const textOf = (path: string) => readFile(onNode(path), 'utf8');

async function api(method: string, path: string, body?: object): Promise<any> {
  const response = await gateway.system(method, path, body);
  return { status: response.status, ...(response.status === 204 ? {} : ((await response.json()) as object)) };
}

const downloadWhere = (id: string, isSo: (job: any) => boolean) =>
  until(`${id} is as expected`, async () =>
    (await api('GET', '/downloads')).downloads.find((job: any) => job.id === id && isSo(job)),
  );

beforeAll(async () => {
  gateway = await Gateway.start({
    redisUrl: inject('redisUrl'),
    providers: { acme: { upstream: provider } },
    env: { TURNOUT_LEASE_SECONDS: '3' },
  });
  expect(await api('GET', '/models')).toMatchObject({ status: 503, error: expect.stringContaining('turnout node') });
  for (const folder of ['models', 'config']) await mkdir(onNode(folder), { recursive: true });
  await writeFile(onNode('models/Small.gguf'), ggufFile());
  await writeFile(onNode('config/models.yaml'), '# Mine.\nsmall: {preset: coding}\n');
  node = await joinNode(gateway, 'gpu', env);
});

afterAll(async () => {
  await Promise.all([gateway?.stop(), server.close(), provider.close()]);
  hub.close();
});

describe('settings', () => {
  test('the fleet knows a model, its context and its presets before it is loaded', async () => {
    const [model] = (await api('GET', '/models')).models;
    expect(model).toMatchObject({ id: 'small', state: 'idle', context: 131_072, fit: { type_k: 'f16' }, gpus: [0] });
    expect(JSON.parse(await textOf('data/node/models.json'))).toMatchObject([{ id: 'small', context: 131_072 }]);
    expect((await gateway.chat('small:writing')).status).toBe(200);
    expect(server.calls.at(-1)!.json).toMatchObject({ model: 'small', temperature: 0.8 });
  });

  test('a change waits for the running call, and a call that comes meanwhile waits for the change', async () => {
    server.script = { hold: 'headers', text: 'first' };
    const arriving = nextCall(server);
    const first = gateway.chat('small');
    const call = await arriving;
    await call.held;
    server.script = { text: 'second' };
    const change = api('PUT', '/models/small', { preset: 'coding', parallel: 12 });
    await until(
      'the node takes no work',
      async () => (await gateway.metric('fleet_slots', { lane: 'local/small' })) === 0,
    );
    const second = gateway.chat('small');
    expect(await api('GET', '/models')).toMatchObject({ applying: true });
    expect(await textOf('data/node/llama-swap.yaml')).not.toContain('--parallel');

    call.release();
    expect([await answerOf(await first), await answerOf(await second)]).toEqual(['first', 'second']);
    expect(await change).toMatchObject({ status: 200, config_changed: true, backend_changed: false, applying: false });
    expect(await textOf('data/node/llama-swap.yaml')).toContain('--parallel 12');
    expect(await textOf('config/models.yaml')).toContain('# Mine.');
    expect(await gateway.metric('slots', { lane: 'local/small' })).toBe(12);
  });

  test.each([
    ['PUT /models/small', { moe: { cpu_layers: 1 } }, 422, 'has no experts'],
    ['PUT /models/small', { args: ['--turbo'] }, 422, 'llama-server lacks --turbo'],
    ['PUT /models/small', { parallel: 65 }, 422, 'give at most 64'],
    ['PUT /models/small', { paralel: 1 }, 400, 'did you mean parallel?'],
    ['PATCH /models/small', { parallel: 65 }, 422, 'give at most 64'],
    ['PUT /models/constructor', {}, 404, 'no model with that id'],
    ['DELETE /models/absent', undefined, 404, 'no model with that id'],
    ['PUT /hardware', { gpus: [2] }, 422, '2 detected'],
    ['GET /gpus?node=other', undefined, 404, 'There are: gpu.'],
    ['POST /models/small/optimize', { advisor: 'nobody' }, 422, 'no such model'],
  ])('%s with %j is refused, and nothing is written', async (route, body, status, words) => {
    const before = await textOf('config/models.yaml');
    const [method, path] = route.split(' ');
    expect(await api(method!, path!, body)).toEqual({ status, error: expect.stringContaining(words) });
    expect([await textOf('config/models.yaml'), existsSync(onNode('config/hardware.yaml'))]).toEqual([before, false]);
  });

  test('an edit with a fault leaves the node as it was, and a hidden model needs no restart', async () => {
    await writeFile(onNode('config/models.yaml'), 'small: {layout: "gpu:1"}\n');
    const refused = await api('POST', '/apply');
    expect(refused).toMatchObject({ models: [{ slots: 12 }], issues: [expect.stringContaining('small.layout')] });
    const hidden = await api('PUT', '/models/small', { preset: 'coding', parallel: 12, hidden: true });
    expect(hidden).toMatchObject({ config_changed: false, issues: [] });
    await until('it is unlisted', async () =>
      (await gateway.openai().models.list()).data.every(({ id }) => id !== 'small'),
    );
    expect((await gateway.chat('small')).status).toBe(200);
  });

  test('from the command line', async () => {
    expect(await turnoutModels(gateway, 'hardware gpus=[0,1]')).toMatch(/small .* 0,1 /);
    expect(await textOf('config/hardware.yaml')).not.toContain('backend');
    await turnoutModels(gateway, 'set small parallel= hidden= sampling.top_k=7 args=[-t,2]');
    expect((await api('GET', '/models')).models[0].settings).toEqual({
      preset: 'coding',
      sampling: { top_k: 7 },
      args: ['-t', '2'],
    });
  });

  test('changes that come at once are both kept', async () => {
    const patch = (fields: object) => api('PATCH', '/models/small', fields);
    await Promise.all([patch({ hidden: false }), patch({ embedding: false })]);
    expect((await api('GET', '/models')).models[0].settings).toMatchObject({ hidden: false, embedding: false });
  });
});

describe('downloads', () => {
  const part = ggufFile({}, 100_000);

  test('a gated, split model needs the token, which reaches neither Redis, nor the log, nor the file host', async () => {
    const files = {
      'README.md': part,
      'Big-Q8_0.gguf': part,
      'Q4/Big-Q4_K_M-00001-of-00002.gguf': part,
      'Q4/Big-Q4_K_M-00002-of-00002.gguf': part,
    };
    hub.repos['acme/big'] = { files, gated: true };
    expect(await turnoutModels(gateway, 'pull acme/big')).toContain('a gated model needs a token');
    expect(await api('PUT', '/integrations/huggingface', { token: 'wrong' })).toMatchObject({ status: 422 });

    const redis = new Redis(inject('redisUrl'));
    const monitor = await redis.monitor();
    let commands = '';
    monitor.on('monitor', (_, args: string[]) => {
      if (args.some((arg) => arg.includes(gateway.env.TURNOUT_REDIS_PREFIX!))) commands += args.join();
    });
    expect(await turnoutModels(gateway, 'token', `${HUB_TOKEN}\n`)).toContain('a token of tester');
    await until('the errand is seen', () => commands.includes('setToken'));
    for (const connection of [monitor, redis]) connection.disconnect();
    expect((await stat(onNode('config/hf-token'))).mode & 0o777).toBe(0o600);

    hub.mishap = { afterBytes: 5000, kind: 'reset' };
    expect(await turnoutModels(gateway, 'pull acme/big')).toContain('ask for the model "big-q4_k_m"');
    await gateway.settled();
    expect((await gateway.chat('big-q4_k_m')).status).toBe(200);
    expect(JSON.stringify([commands, hub.fetches, gateway.processes.map(({ lines }) => lines)])).not.toContain(
      HUB_TOKEN,
    );
  });

  test.each([
    ['a repository that is not there', 'acme/none', undefined, 404, 'does not show acme/none'],
    ['more than the disk holds', 'acme/huge', { 'huge.gguf': part }, 409, 'free, and downloads need'],
    ['an id that is taken', 'acme/twin', { 'small.gguf': part }, 409, 'The id small belongs to'],
  ])('%s is refused', async (_, source, files, status, words) => {
    if (files) hub.repos[source] = { files, listed: { size: 2 ** 52 } };
    expect(await api('POST', '/downloads', { source })).toEqual({ status, error: expect.stringContaining(words) });
  });

  test('a wrong checksum and a cancelled download leave nothing', async () => {
    hub.repos['acme/odd'] = { files: { 'odd.gguf': part }, listed: { oid: '0'.repeat(64) } };
    const partial = onNode('models/acme/odd/odd.gguf.partial');
    await api('POST', '/downloads', { source: 'acme/odd' });
    expect((await downloadWhere('odd', ({ error }) => error)).error).toContain('checksum');
    expect(existsSync(partial)).toBe(false);

    hub.mishap = { afterBytes: 5000, kind: 'stall' };
    await api('POST', '/downloads', { source: 'acme/odd' });
    await downloadWhere('odd', (job) => job.received_bytes === 5000);
    expect([await api('DELETE', '/downloads/odd'), existsSync(partial)]).toEqual([{ status: 204 }, false]);
  });

  test('a download goes on from where a crash left it, and a second one mends its file', async () => {
    hub.repos['acme/late'] = { files: { 'late.gguf': part } };
    hub.mishap = { afterBytes: 7000, kind: 'stall' };
    await api('POST', '/downloads', { source: 'acme/late' });
    await downloadWhere('late', (job) => job.received_bytes === 7000);
    await node.stop('SIGKILL');
    node = await gateway.restart(node);
    await gateway.settled();
    await downloadWhere('late', (job) => job.state === 'done');
    expect(hub.fetches.at(-1)).toEqual({ path: 'late.gguf', range: 'bytes=7000-' });
    expect((await readFile(onNode('models/acme/late/late.gguf'))).equals(part)).toBe(true);

    await writeFile(onNode('models/acme/late/late.gguf'), Buffer.from(part).fill(0, part.length - 1));
    await writeFile(onNode('models/acme/late/late.gguf.partial'), part.subarray(0, 9000));
    hub.ignoresRanges = true;
    await api('POST', '/downloads', { source: 'acme/late' });
    await downloadWhere('late', (job) => job.state === 'done');
    expect((await readFile(onNode('models/acme/late/late.gguf'))).equals(part)).toBe(true);

    expect((await api('DELETE', '/models/late?files=true')).models).toHaveLength(2);
    expect(existsSync(onNode('models/acme/late/late.gguf'))).toBe(false);
  });
});

describe('measuring', () => {
  test('a benchmark waits for a busy node, and can be cancelled', async () => {
    server.script = { hold: 'headers' };
    const arriving = nextCall(server);
    const answer = gateway.chat('small');
    const call = await arriving;
    await call.held;
    server.script = {};
    expect(await api('POST', '/models/small/benchmark')).toMatchObject({ status: 202, state: 'waiting' });
    expect(await api('POST', '/models/small/optimize')).toMatchObject({ status: 409 });
    expect((await gateway.chat('small')).status).toBe(200);
    await api('DELETE', '/models/small/benchmark');
    expect(await api('GET', '/models/small/benchmark')).toMatchObject({ state: 'cancelled', trials: [] });
    call.release();
    expect((await answer).status).toBe(200);
  });

  test("the optimizer measures an advisor's idea, keeps it, and books the advice", { timeout: 90_000 }, async () => {
    provider.script = { text: '[{"ubatch": 768}]', usage: { input: 1000, output: 100 } };
    const output = await turnoutModels(gateway, 'optimize small --advisor acme/big');
    expect(output).toContain('failed: ');
    expect(output).toContain('The advisor cost $0.003.\nKept {"ubatch":768} on cuda: 100% faster.');
    expect(await textOf('data/node/llama-swap.yaml')).toContain('--ubatch-size 768');
    await until('it is booked', async () => (await gateway.spent('@optimizer').catch(() => 0)) === 0.003);
    expect(await api('POST', '/models/small/optimize/apply')).toMatchObject({ status: 409 });
  });

  test('an advisor that the budget cannot pay is not asked', { timeout: 90_000 }, async () => {
    await gateway.configure({ profiles: { optimizer: { daily_usd: 0.003 } } });
    await api('POST', '/models/small/optimize', { advisor: 'acme/big' });
    const advice = await until(
      'the advisor fails',
      async () => (await api('GET', '/models/small/optimize')).advice?.error,
      60_000,
    );
    expect([advice, provider.calls.length]).toEqual([expect.stringContaining('daily budget of $0.003'), 1]);
  });
});

test('with two nodes, a request names one', async () => {
  await joinNode(gateway, 'spare', env);
  expect(await api('GET', '/nodes')).toMatchObject({ nodes: ['gpu', 'spare'] });
  expect(await api('GET', '/models')).toEqual({ status: 409, error: expect.stringContaining('gpu, spare') });
  expect(await api('GET', '/models?node=spare')).toMatchObject({ node: 'spare', models: [] });
});
