import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { chatLine, submit } from '../support/batches.ts';
import { ADMIN_KEY, PRICES } from '../support/config-folder.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';

const PASSWORD = ['vK8', 'q2Lr9', 'xWz41'].join('');
const VAGUE = 'look at the thing from yesterday';
const profiles = {
  profiles: {
    auto: {
      local_model: 'small',
      rules: [
        { name: 'long answers', when: { max_tokens_over: 5000 }, route: 'local' },
        { name: 'by tier', route: 'tier' },
      ],
    },
  },
};
const acme = { prices: { mid: PRICES, big: PRICES, judge: PRICES } };
const tiers = { haiku: { model: 'local' }, sonnet: { model: 'mid' }, opus: { model: 'acme/big' } };
const overlay = (fields: object) => ({ 'router.local.json': JSON.stringify({ tiers, ...fields }) });

function useTiers(options: Parameters<typeof useGateway>[0]) {
  const scene = useGateway({ profiles, acme, ...options });
  return {
    scene,
    async routeOf(text: string, fields = {}, asking = {}) {
      const response = await scene.gateway.chat('auto', text, fields, asking);
      await response.arrayBuffer();
      return response.headers.get('x-sibyl-route')?.split(';')[0];
    },
    async explain(content: string, client = 'app'): Promise<any> {
      const response = await fetch(`${scene.gateway.withRole('control')[0]!.url}/system/router/explain`, {
        method: 'POST',
        headers: { authorization: `Bearer ${ADMIN_KEY}`, 'content-type': 'application/json' },
        body: JSON.stringify({ client, request: { model: 'auto', messages: [{ role: 'user', content }] } }),
      });
      return response.json();
    },
  };
}

describe('the shipped cascade, with the classifier in a process of its own', () => {
  const { scene, routeOf, explain } = useTiers({
    layout: [
      ['ingress', 'executor', 'control'],
      ['classifier', 'router'],
    ],
    clients: { app: {}, thrifty: { budget: { daily_usd: 1 } } },
    files: overlay({}),
  });

  test.each([
    ['fix a typo in the README', 'local/small'],
    ['add a filter by colour to the product list', 'acme/mid'],
    ['two customers can both be sold the same parking space at once', 'acme/big'],
  ])('%s goes to %s', async (task, route) => {
    expect(await routeOf(task)).toBe(route);
  });

  test('explain shows each stage that changed the pick', async () => {
    const { route, tier } = await explain('let visitors post a comment on each photo');
    expect(route).toBe('acme/mid');
    expect(tier.steps).toMatchObject([
      { stage: 'rules', tier: 'haiku' },
      { stage: 'classifier', tier: 'sonnet' },
    ]);
  });

  test('a warm tier takes a small question on a long prefix', async () => {
    const messages = (content: string) => [
      { role: 'system', content: 'The house rules are long. '.repeat(4000) },
      { role: 'user', content },
    ];
    expect(await routeOf('', { messages: messages('find the deadlock in the pool') })).toBe('acme/big');
    expect(await routeOf('', { messages: messages('write unit tests for the slug helper') })).toBe('acme/big');
    expect(await routeOf('write unit tests for the slug helper')).toBe('acme/mid');
  });

  test("the client's own spend caps the tier", async () => {
    const task = 'find the deadlock in the pool';
    scene.provider.next({ usage: { input: 0, output: 96_000 } });
    expect(await routeOf(task, { max_tokens: 100 }, { client: 'thrifty' })).toBe('acme/big');
    await until('the ledger has it', async () => (await explain(task, 'thrifty')).tier.tier === 'sonnet');
    expect(await routeOf(task, { max_tokens: 100 }, { client: 'thrifty' })).toBe('acme/mid');
    expect(await routeOf(task)).toBe('acme/big');
  });

  test('a tool loop stays on the tier that began it', async () => {
    const tools = [{ type: 'function', function: { name: 'read', parameters: { type: 'object' } } }];
    const asked = { role: 'user', content: 'find the deadlock in the loop' };
    expect(await routeOf('', { tools, messages: [asked] })).toBe('acme/big');
    await scene.gateway.configure({ files: overlay({ clamps: { ceiling: 'sonnet' } }) });
    const call = { id: 'a', type: 'function', function: { name: 'read', arguments: '{}' } };
    const steps = [
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: 'a', content: 'text' },
    ];
    expect(await routeOf('', { tools, messages: [asked, ...steps] })).toBe('acme/big');
    expect(await routeOf(asked.content)).toBe('acme/mid');
  });
});

describe('the judge', () => {
  const { scene, routeOf, explain } = useTiers({
    // Without the calibrator, whose own calls to the provider would be counted as the judge's.
    layout: [['ingress', 'classifier', 'router', 'executor', 'batcher', 'control']],
    clients: {
      app: {},
      home: { policy: 'local-only' },
      learner: { calibrate: true },
      broke: { budget: { daily_usd: 0.000001 } },
    },
    files: overlay({ classifier: { enabled: false }, judge: { enabled: true, model: 'judge', timeout_seconds: 2 } }),
  });

  test('decides, and its label keeps the text only for a calibrating client', async () => {
    for (const client of ['app', 'learner']) {
      scene.provider.next({ text: 'Opus.' });
      expect(await routeOf(VAGUE, {}, { client })).toBe('acme/big');
    }
    const folder = join(scene.gateway.dataDir, 'tier-labels');
    let rows: object[] = [];
    await until('both labels are written', async () => {
      const names = await readdir(folder).catch(() => []);
      const texts = await Promise.all(names.map((name) => readFile(join(folder, name), 'utf8')));
      rows = (texts.join('').match(/.+\n/g) ?? []).map((line) => JSON.parse(line));
      return rows.length === 2;
    });
    expect(rows).toMatchObject([
      { client: 'app', source: 'judge', tier: 'opus' },
      { client: 'learner', task: VAGUE },
    ]);
    expect(rows[0]).not.toHaveProperty('task');
  });

  test.each([
    ['an error', { error: { status: 400 } }],
    ['no tier', { text: 'It depends.' }],
    ['silence', { hold: 'headers' as const }],
  ])('leaves the earlier pick after %s', async (_name, script) => {
    scene.provider.next(script);
    expect(await routeOf('have a look at the tenant table')).toBe('acme/big');
  });

  const secretElsewhere = [
    { role: 'system', content: `DB_PASSWORD=${PASSWORD}` },
    { role: 'user', content: VAGUE },
  ];
  test.each([
    ['a secret outside the question', { messages: secretElsewhere }, {}],
    ['a local-only client', {}, { client: 'home' }],
    ['the local hint', {}, { headers: { 'x-sibyl-route': 'local' } }],
    ['a spent budget', {}, { client: 'broke' }],
    ['a request that an earlier rule takes', { max_tokens: 6000 }, {}],
  ])('is not asked for %s', async (_name, fields, asking) => {
    const calls = scene.provider.calls.length;
    expect(await routeOf(VAGUE, fields, asking)).toBe('local/small');
    expect(scene.provider.calls).toHaveLength(calls);
  });

  test('is asked once about each line of a batch, whose cost includes it', async () => {
    const [calls, dollars] = [scene.provider.calls.length, scene.provider.bill.dollars];
    scene.provider.next({ text: 'haiku' });
    scene.provider.next({ text: 'haiku' });
    const lines = [0, 1].map((n) => chatLine(n, 'auto', {}, VAGUE));
    const { batch } = await (await submit(scene.gateway, lines)).ended();
    expect(batch.turnout.routes).toMatchObject({ 'local/small': { lines: 2 } });
    expect(scene.provider.calls).toHaveLength(calls + 2);
    expect(batch.turnout.cost_usd).toBeCloseTo(scene.provider.bill.dollars - dollars, 9);

    await (await submit(scene.gateway, lines, { client: 'home' })).ended();
    expect(scene.provider.calls).toHaveLength(calls + 2);
  });

  test('is not asked by explain', async () => {
    const calls = scene.provider.calls.length;
    expect((await explain(VAGUE)).tier).toMatchObject({ tier: 'sonnet', wants: 'judge' });
    expect(scene.provider.calls).toHaveLength(calls);
  });
});
