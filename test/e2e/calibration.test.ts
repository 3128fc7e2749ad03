import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeConfig } from '../support/config-folder.ts';
import type { Gateway } from '../support/gateway.ts';
import { manage, runCli } from '../support/run-cli.ts';
import { until } from '../support/until.ts';
import { errorOf, nextCall, type Scene, useGateway } from '../support/use-gateway.ts';
import type { Call } from '../upstreams/core/call.ts';

const PATIENCE_MS = 50_000;

const sum = (n: number) => `What is ${n + 3} times 7?`;
const greeting = (n: number) => `Hello, how are you today? I am visitor ${n}.`;
const isJudging = (call: Call) => call.raw.includes('answer_a');

/**
 * The local model gets every sum wrong, and greets ten visitors in words of its own. The judge prefers a right answer,
 * and else whichever comes first.
 */
function act({ node, provider }: Scene) {
  node.script = ({ raw }) => ({
    text: raw.includes('times 7') ? 'wrong' : /visitor \d\d/.test(raw) ? 'right' : 'right!',
  });
  provider.script = (call) => {
    if (!isJudging(call)) return { text: 'right' };
    const { answer_a } = JSON.parse(call.json.messages[1].content);
    return { text: `{"winner": "${answer_a.startsWith('right') ? 'A' : 'B'}"}` };
  };
}

async function report(gateway: Gateway): Promise<any> {
  return (await gateway.system('GET', '/router/calibration')).json();
}

function reportWhen(gateway: Gateway, holds: (report: any) => boolean): Promise<any> {
  const look = () => report(gateway).then((found) => holds(found) && found);
  return until(`the report shows ${holds}`, look, PATIENCE_MS);
}

async function send(gateway: Gateway, count: number, text: (n: number) => string, model = 'auto'): Promise<string[]> {
  const ids = Array.from({ length: count }, async (_, n) => {
    const response = await gateway.chat(model, text(n));
    await response.text();
    return response.headers.get('x-turnout-request-id')!;
  });
  return Promise.all(ids);
}

async function routeOf(gateway: Gateway, content: string, model = 'auto'): Promise<string> {
  const request = { model, messages: [{ role: 'user', content }] };
  return ((await (await gateway.system('POST', '/router/explain', { client: 'app', request })).json()) as any).route;
}

function routed(gateway: Gateway, content: string, route: string, model = 'auto'): Promise<boolean> {
  const look = async () => (await routeOf(gateway, content, model)) === route;
  return until(`"${content}" goes to ${route}`, look, PATIENCE_MS);
}

const dollarsOf = (calls: Call[]) => calls.reduce((usd, { dollars }) => usd + dollars, 0);

const WRONG_RULES = `calibration: { sample_rate: 1, daily_usd: 0.5, no_seed: true, auto_apply: true }
profiles:
  auto:
    local_model: small
    rules:
      # Sums are easy, surely.
      - { name: sums stay here, when: { task: [math] }, route: local }
      - { name: the rest, route: acme/big }
  dial:
    local_model: small
    quality: 0.95
    fallback: [acme/big]
`;

describe('a fleet with two workers and the wrong rules', { timeout: 180_000 }, () => {
  const scene = useGateway({
    layout: [['ingress', 'classifier', 'router', 'executor', 'control'], ['calibration'], ['calibration']],
    clients: { app: { calibrate: true }, other: { calibrate: true }, plain: {} },
    files: { 'profiles.yaml': WRONG_RULES },
  });

  test('corrects both rules within its budget, and pays for nothing twice', async () => {
    const { gateway, provider } = scene;
    act(scene);
    expect([await routeOf(gateway, sum(0)), await routeOf(gateway, greeting(0))]).toEqual(['local/small', 'acme/big']);
    await send(gateway, 50, sum);
    await send(gateway, 50, greeting);

    // Polling all that while would take the CPU from the worker.
    await provider.arrived(220);
    await routed(gateway, sum(99), 'acme/big');
    await routed(gateway, greeting(99), 'local/small');
    await until('both are counted', async () => (await gateway.metric('calibration_auto_applied_total')) === 2);
    expect(await readFile(join(gateway.configDir, 'profiles.yaml'), 'utf8')).toContain('# Sums are easy, surely.');

    expect(provider.calls.filter(isJudging)).toHaveLength(120);
    expect(provider.calls).toHaveLength(220);
    const billed = dollarsOf(provider.calls.filter((call) => isJudging(call) || call.raw.includes('times 7')));
    const { cells, judged } = await reportWhen(gateway, (found) => Math.abs(found.spent_today_usd - billed) < 1e-6);
    expect(judged).toBe(100);
    expect(billed).toBeLessThan(0.5);
    expect(cells).toMatchObject([
      { task: 'chat', local_ok_rate: 1, ties: 50, disagreements: 10 },
      { task: 'math', local_ok_rate: 0, ties: 0 },
    ]);
  });

  test('the dial sends a provider only what the local model fails', async () => {
    const { dials } = await reportWhen(scene.gateway, ({ dials }) => dials[1]?.outcomes === 100);
    expect(dials[1].chosen.provider_share).toBeCloseTo(0.45, 1);
    expect(dials[1].curve.at(-1)).toMatchObject({ provider_share: 1, quality: 1 });
    await routed(scene.gateway, sum(20), 'acme/big', 'auto:dial');
    await routed(scene.gateway, 'Hello there!', 'local/small', 'auto:dial');
  });

  test('replay shows what the corrected rules would have changed', async () => {
    const { configDir, dataDir } = scene.gateway;
    const { out } = await runCli(['replay', '--config', configDir, '--data', dataDir, '--json']);
    expect(JSON.parse(out)).toMatchObject({ requests: 100, changed: 100, unsure: 0 });
    expect(JSON.parse(out).changes).toContainEqual(
      expect.objectContaining({ to: 'local/small', requests: 50, after_usd: 0 }),
    );
  });

  test('the System API replays a change without saving it, and the command shows the results', async () => {
    const { gateway } = scene;
    const replay = (auto: object) => gateway.system('POST', '/router/replay', { profiles: { auto } });
    expect(await (await replay({ local_model: 'small' })).json()).toMatchObject({ changed: 50, after_usd: 0 });
    expect((await replay({ local_model: 'small', quality: 0.9 })).status).toBe(422);
    expect(await routeOf(gateway, sum(0))).toBe('acme/big');
    expect(await manage(gateway, 'calibration')).toMatch(/small +math +easy +50 +0\.0% +0\.0% to 7\.1%/);
  });

  test('feedback moves a cell back, at no cost, and only its own client may give it', async () => {
    const { gateway, provider } = scene;
    const text = await readFile(join(gateway.configDir, 'profiles.yaml'), 'utf8');
    await gateway.configure({ files: { 'profiles.yaml': text.replace('sample_rate: 1', 'sample_rate: 0') } });
    const calls = provider.calls.length;
    const ids = await send(gateway, 15, greeting);
    const tell = (body: object, client = 'app') => gateway.post('/v1/feedback', body, { client });

    expect((await tell({ id: ids[0], ok: false }, 'other')).status).toBe(404);
    expect((await tell({ id: ids[0], ok: false }, 'plain')).status).toBe(403);
    expect((await errorOf(await tell({ id: ids[0], score: 2 }))).message).toContain('`score`');
    for (const id of [...ids, ...ids]) expect((await tell({ id, ok: false })).status).toBe(200);

    await routed(gateway, greeting(0), 'acme/big');
    expect((await reportWhen(gateway, ({ cells }) => cells[0].feedback === 15)).cells[0].comparisons).toBe(65);
    expect(provider.calls).toHaveLength(calls);
  });

  test('the other worker takes over, and DELETE forgets everything', async () => {
    const { gateway } = scene;
    for (const worker of gateway.withRole('calibration')) {
      if ((await worker.metrics()).includes('samples{state="judged"} 100')) await worker.stop();
    }
    expect(gateway.withRole('calibration')).toHaveLength(1);
    await until('it has', async () => (await gateway.metric('calibration_samples', { state: 'judged' })) === 100);
    expect((await gateway.system('DELETE', '/router/calibration')).status).toBe(204);
    expect(await report(gateway)).toMatchObject({ samples: 0, cells: [], dials: [] });
  });
});

describe('one process', { timeout: 60_000 }, () => {
  const clients = {
    app: { calibrate: true, allow_sensitive: true },
    plain: {},
    home: { policy: 'local-only', calibrate: true },
  };
  const profiles = (calibration: object, more = {}) => ({
    calibration: { sample_rate: 1, daily_usd: 0, no_seed: true, ...calibration },
    profiles: { auto: { local_model: 'small', fallback: ['acme/big'] } },
    ...more,
  });
  const scene = useGateway({ clients, profiles: profiles({}), node: { models: { small: { slots: 1 } } } });
  const folder = () => join(scene.gateway.dataDir, 'calibration', 'samples');

  test('samples each protocol, streamed or not, and nothing that is private', async () => {
    const { gateway, provider } = scene;
    await gateway.chat('auto', `DB_PASSWORD=${['vK8', 'q2Lr9', 'xWz41'].join('')}`);
    await gateway.chat('auto', 'Hello', {}, { headers: { 'x-sibyl-route': 'local' } });
    await gateway.chat('auto', 'Hello', {}, { client: 'plain' });
    await gateway.chat('auto', 'Hello', {}, { client: 'home' });
    for (const stream of [false, true]) {
      const asked = { model: 'auto', stream };
      const messages = [{ role: 'user', content: 'Tell me of Bluebird' }];
      await (await gateway.post('/v1/chat/completions', { ...asked, messages })).text();
      await (await gateway.post('/v1/messages', { ...asked, messages, max_tokens: 100 })).text();
      await (await gateway.post('/v1/responses', { ...asked, input: 'Hello' })).text();
    }
    await reportWhen(gateway, ({ pending, status }) => pending === 6 && status.reason?.includes('daily_usd is 0'));
    for (const name of await readdir(folder())) {
      expect((await stat(join(folder(), name))).mode & 0o777).toBe(0o600);
      expect(JSON.parse(await readFile(join(folder(), name), 'utf8')).texts.local).toBe('Hello from small.');
    }
    expect(provider.calls).toHaveLength(0);
  });

  test('a sample that has become sensitive is deleted, not sent', async () => {
    const { gateway, provider } = scene;
    act(scene);
    await gateway.configure({ profiles: profiles({ daily_usd: 1 }, { sensitive_words: ['bluebird'] }) });
    await reportWhen(gateway, ({ samples, judged }) => samples === 2 && judged === 2);
    expect(provider.calls.map(({ raw }) => raw).join()).not.toContain('Bluebird');
  });

  test('a broken schema is a loss that needs no judge', async () => {
    const { gateway, provider } = scene;
    scene.node.script = { text: 'Not JSON' };
    provider.script = { text: '{}' };
    const calls = provider.calls.length;
    for (const stream of [false, true]) {
      await (await gateway.chat('auto', sum(1), { stream, response_format: { type: 'json_object' } })).text();
    }
    const { cells } = await reportWhen(gateway, ({ judged }) => judged === 4);
    expect(cells.at(-1)).toMatchObject({ task: 'math', broken_schemas: 2, local_ok_rate: 0 });
    expect(provider.calls).toHaveLength(calls + 1);
  });

  test('a new local model is measured, gives way to a live request, and stops at the budget', async () => {
    const { gateway, node } = scene;
    act(scene);
    node.next({ hold: 'headers' });
    const seeding = nextCall(node);
    await gateway.configure({ profiles: profiles({ daily_usd: 0.09, no_seed: false }) });
    await (await seeding).held;
    expect((await gateway.chat('small')).status).toBe(200);
    await until('the measurement has given way', async () => (await seeding).aborted);

    const found = await reportWhen(gateway, ({ status }) => status.reason?.includes('budget'));
    expect(found).toMatchObject({ samples: 64, failed: 0 });
    expect(found.judged).toBeGreaterThan(4);
    expect(found.pending).toBeGreaterThan(0);
    expect(found.spent_today_usd).toBeLessThan(0.09);
  });

  test("the fleet's budget stops it too", async () => {
    const { gateway, provider } = scene;
    act(scene);
    const calls = provider.calls.length;
    const listed = await readFile(join(gateway.configDir, 'clients.yaml'), 'utf8');
    await gateway.configure({ files: { 'clients.yaml': `budget: { daily_usd: 0.095 }\n${listed}` } });
    await gateway.configure({ profiles: profiles({ daily_usd: 1 }) });
    const { pending } = await reportWhen(gateway, ({ status }) => status.reason?.includes('fleet'));
    expect(pending).toBeGreaterThan(0);
    expect(provider.calls.length).toBeGreaterThan(calls);
    expect(dollarsOf(provider.calls)).toBeLessThan(0.095);
    await gateway.configure({ profiles: profiles({}) });
  });

  test("a batch's lines are sampled and reported on, and a proposal is applied by hand", async () => {
    const { gateway } = scene;
    const line = (n: number) => {
      const body = { model: 'auto', messages: [{ role: 'user', content: sum(n) }] };
      return JSON.stringify({ custom_id: `${n}`, method: 'POST', url: '/v1/chat/completions', body });
    };
    const { files, batches } = gateway.openai();
    const file = await files.create({
      file: new File([Array.from({ length: 50 }, (_, n) => line(n)).join('\n')], 'in.jsonl'),
      purpose: 'batch',
    });
    const { id } = await batches.create({
      input_file_id: file.id,
      endpoint: '/v1/chat/completions',
      completion_window: '24h',
    });
    const output = await until('the batch ends', async () => (await batches.retrieve(id)).output_file_id);
    for (const result of (await (await files.content(output)).text()).trim().split('\n')) {
      await gateway.post('/v1/feedback', { id: JSON.parse(result).response.request_id, ok: false });
    }

    const { proposals } = await reportWhen(
      gateway,
      ({ samples, proposals }) => samples === 114 && proposals.length > 0,
    );
    expect(proposals).toMatchObject([{ task: 'math', current: 'local/small', route: 'acme/big', allowed: true }]);
    expect(proposals[0].monthly_saving_usd).toBeLessThan(0);
    await manage(gateway, `calibration apply ${proposals[0].id}`);
    await routed(gateway, sum(0), 'acme/big');
    expect((await gateway.system('POST', '/router/calibration/apply', { id: proposals[0].id })).status).toBe(404);
  });

  test('a local model that thinks until its allowance is gone is sampled all the same', async () => {
    scene.node.script = { reasoning: 'Let me see.', text: '', finish: 'length' };
    await send(scene.gateway, 1, greeting);
    await reportWhen(scene.gateway, ({ samples }) => samples === 115);
  });

  test('samples go when their client no longer calibrates', async () => {
    await writeConfig(scene.gateway.configDir, { clients: { ...clients, app: {} } });
    await reportWhen(scene.gateway, ({ samples }) => samples === 60);
    expect((await readdir(folder())).filter((name) => !name.startsWith('seed-'))).toEqual([]);
  });
});
