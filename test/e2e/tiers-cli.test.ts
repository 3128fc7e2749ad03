import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { cleanEnv, TURNOUT } from '../support/turnout-process.ts';
import { startAnthropic } from '../upstreams/anthropic.ts';

const home = mkdtempSync(join(tmpdir(), 'turnout-'));
afterAll(() => rmSync(home, { recursive: true }));

function turnout(args: string[], env = {}): Promise<{ status: number; out: string; err: string }> {
  const options = { cwd: home, env: { ...cleanEnv(), TURNOUT_HOME: home, COMPASS_HOME: home, ...env } };
  return new Promise((resolve) => {
    execFile(process.execPath, [TURNOUT, ...args], options, (error, out, err) =>
      resolve({ status: Number(error?.code ?? 0), out: out.trim(), err }),
    );
  });
}

function file(name: string, text: string): string {
  writeFileSync(join(home, name), text);
  return name;
}

const RULES_ONLY = { ROUTER_CLASSIFIER: 'off' };
const rows = (name: string) =>
  readFileSync(join(home, name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split('\t'));

test.each<[string[], object, string]>([
  [['--score', 'update', 'it'], {}, 'sonnet\t45'],
  [['--domain', 'fix a typo in the README'], {}, 'haiku\tdocs'],
  [['--bias', 'quality', 'update it'], { COMPASS_ROUTE_BIAS: 'cheap' }, 'opus'],
  [['--ttl'], { COMPASS_ROUTE_REUSES: '3', COMPASS_ROUTE_GAP_MIN: '20' }, '1h'],
  [['--fallback', 'grep -q update && echo haiku', 'update it'], {}, 'haiku'],
  [['--fallback', 'echo haiku; exit 1', 'update it'], {}, 'sonnet'],
])('route %j', async (args, env, out) => {
  expect(await turnout(['route', ...args], { ...RULES_ONLY, ...env })).toMatchObject({ status: 0, out });
});

test.each([[[' ']], [['--nope', 'x']], [['--spec', 'none.json', 'x']], [['--ceiling', 'sonet', 'x']]])(
  'route %j is bad usage',
  async (args) => {
    expect(await turnout(['route', ...args])).toMatchObject({ status: 2, out: '' });
  },
);

test("today's spend comes from spend.tsv", async () => {
  file('spend.tsv', `2020-01-01\t\t\t\t50\n${new Date().toISOString()}\ta\tb\tc\t9.6\n`);
  const { out } = await turnout(['route', '--json', 'find the deadlock'], { COMPASS_ROUTE_BUDGET_USD: '10' });
  expect(JSON.parse(out)).toMatchObject({ tier: 'sonnet', reason: expect.stringContaining('96%') });
});

test('only a move to a warm tier counts as affinity', async () => {
  const env = { ...RULES_ONLY, COMPASS_ROUTE_CACHELOG: 'cache.tsv' };
  await turnout(['route', 'update it'], { ...env, COMPASS_ROUTE_WARM: 'opus' });
  await turnout(['route', '--floor', 'opus', 'update it'], env);
  expect((await turnout(['eval', 'tiers', '--calibrate', 'cache.tsv'])).out).toMatch(/2 +50.0%\n\nsonnet to opus: 1/);
});

test("the flywheel learns a judge's labels, and never the router's guesses", async () => {
  const log = (args: string[]) => turnout(['route', '--log', 'log.tsv', ...args], RULES_ONLY);
  await log(['=polish the gizmo']);
  expect(await turnout(['train', 'log.tsv'])).toMatchObject({ status: 2 });
  await log(['--fallback', 'echo opus', '--ceiling', 'sonnet', 'tune the\tflux capacitor']);
  expect(rows('log.tsv').map((cells) => cells.slice(1))).toEqual([
    ['sonnet', '45', "'=polish the gizmo"],
    ['sonnet', '45', 'tune the flux capacitor', 'fallback', 'opus'],
  ]);

  const own = file('own.tsv', '\uFEFFtier\ttask\r\nhaiku\twater the office plants\r\n');
  expect((await turnout(['train', 'log.tsv', own])).out).toContain('1 haiku, 1 opus');
  const bayes = ['route', '--local', file('bayes.json', '{"classifier": {"kind": "bayes", "min_margin": 1}}')];
  expect((await turnout([...bayes, 'flux capacitor'])).out).toBe('opus');
  expect((await turnout([...bayes, 'flux plants'])).out).toBe('sonnet');

  for (const _ of [1, 2]) await turnout(['train', 'log.tsv', '--append', 'set.tsv']);
  expect(rows('set.tsv')).toEqual([['judged', 'opus', 'tune the flux capacitor']]);
});

test("the user's examples decide for tasks like them", async () => {
  mkdirSync(join(home, 'own'));
  file('own/tier-examples.tsv', 'opus\tchange the text of the consent banner\n');
  expect((await turnout(['route', '--config', 'own', 'change the text on our consent banner'])).out).toBe('opus');
}, 60_000);

test.each([
  ['another language', '请设计一个分布式锁'],
  [
    'the topic of pasted material',
    `Summarise this report:\n${'Attackers stole tokens from every replica. '.repeat(30)}`,
  ],
])(
  'the classifier is not misled by %s',
  async (_name, task) => {
    expect((await turnout(['route', task])).out).toBe('sonnet');
  },
  60_000,
);

test('the shipped cascade meets its targets on the test set', async () => {
  const { status, out } = await turnout(['eval', 'tiers', '--json']);
  const { adversarial, 'base+holdout': ordinary } = JSON.parse(out).rows;
  expect(status).toBe(0);
  expect(ordinary.accuracy).toBeGreaterThanOrEqual(95);
  expect(adversarial.accuracy).toBeGreaterThanOrEqual(85);
  expect(adversarial.underserve).toBeLessThanOrEqual(7);
  expect((await turnout(['eval', 'tiers', '--cache'])).status).toBe(0);
}, 60_000);

test('eval prices only the warm tier as warm', async () => {
  const set = file('cache-set.tsv', 'opus\t1000\t0\t0\thaiku\tfind the deadlock\n');
  const { status, out } = await turnout(['eval', 'tiers', '--cache', '--cache-set', set, '--json']);
  expect(JSON.parse(out).rows.cache).toMatchObject({ accuracy: 100, saved_vs_cold: 0 });
  expect(status).toBe(1);
});

test("eval scores another implementation's results, and takes the flags of route", async () => {
  const results = file('results.tsv', 'base\topus\thaiku\nholdout\tsonnet\tsonnet\n');
  const scored = await turnout(['eval', 'tiers', '--results', results, '--json']);
  expect(JSON.parse(scored.out).rows['base+holdout']).toMatchObject({ accuracy: 50, underserve: 50, savings: 73.8 });
  expect(scored.status).toBe(1);
  const floored = await turnout(['eval', 'tiers', '--json', '--route-args', '--floor "opus"'], RULES_ONLY);
  expect(JSON.parse(floored.out).rows.base).toMatchObject({ quality: 100, savings: 0 });
});

test('a local judge is not taken for a model of Anthropic', async () => {
  const args = ['route', '--local', file('home.json', '{"judge": {"enabled": true, "model": "local"}}'), 'update it'];
  const { out, err } = await turnout(args, { ...RULES_ONLY, ANTHROPIC_BASE_URL: '' });
  expect([out, err]).toEqual(['sonnet', expect.stringContaining('name its server')]);
});

test('the judge is asked only in a live run or when named, and never about a secret', async () => {
  const judge = await startAnthropic({ key: PROVIDER_KEY });
  onTestFinished(() => judge.close());
  judge.script = { text: 'I would say Opus, not haiku.' };
  const env = { ...RULES_ONLY, ANTHROPIC_BASE_URL: judge.url, ANTHROPIC_API_KEY: PROVIDER_KEY };
  const set = ['eval', 'tiers', '--json', '--set', file('live.tsv', 'adversarial\topus\tkeep the books right\n')];
  await turnout([...set, '--route-args', '--judge'], env);
  const secret = await turnout(['route', '--judge', `use DB_PASSWORD=${['vK8', 'q2Lr9', 'xWz41'].join('')}`], env);
  expect(secret).toMatchObject({ out: 'sonnet', err: expect.stringContaining('secret') });
  expect(judge.calls).toHaveLength(0);

  const { out } = await turnout([...set, '--live'], env);
  expect(JSON.parse(out).rows).toMatchObject({
    adversarial: { accuracy: 100 },
    'adversarial, unjudged': { accuracy: 0 },
  });
  expect(judge.calls).toHaveLength(1);
});
