import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { DASHBOARDS } from '../../deploy/grafana/source/dashboards.ts';
import { packagePath } from '../../libs/common/package-path.ts';
import { chatLines, submit } from '../support/batches.ts';
import { PRICES } from '../support/config-folder.ts';
import { program } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';
import { startPrometheus } from './prometheus-server.ts';

const ALERTS = packagePath('deploy/prometheus/alerts.yml');
const SECRET = `My key is ghp_${'Zx81Qm4T'.repeat(4)}k9Wd`;
const budget = { daily_usd: 50, monthly_usd: 500 };
const rules = [
  { name: 'secrets', when: { sensitive: true }, route: 'local' },
  { name: 'code', when: { task: ['code'] }, route: 'acme/big' },
  { name: 'the rest', route: 'local' },
];

const programs = { prometheus: '', promtool: '' };
beforeAll(async () => {
  programs.promtool = await program('promtool');
  programs.prometheus = await program('prometheus');
});

const scene = useGateway({
  node: { models: ['small', 'other'], slots: 2 },
  acme: { prices: { big: PRICES, broken: PRICES } },
  clients: { app: { budget, calibrate: true }, evals: { cache: {} }, broke: { budget: { daily_usd: 0.0001 } } },
  profiles: {
    calibration: { sample_rate: 1, daily_usd: 1 },
    profiles: { auto: { local_model: 'small', rules, fallback: ['acme/big'] } },
  },
});

function promtool(args: string[], input?: string): void {
  const { status, stdout, stderr } = spawnSync(programs.promtool, args, { input, encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
}

/** A little of everything that a fleet sees, with more for the node than it has slots. */
async function burst(n: number): Promise<void> {
  const { gateway } = scene;
  const responses = await Promise.all([
    ...[1, 2, 3].map((k) => gateway.chat('auto', `Hello, I am visitor ${n}.${k}. How are you?`, { stream: true })),
    gateway.chat('auto', `Write a Python function that returns ${n}.`),
    gateway.chat('auto', SECRET),
    gateway.chat('other', `Good morning, ${n}`),
    gateway.chat('acme/big', 'The same again', {}, { client: 'evals' }),
    gateway.chat('acme/big', 'Hi', {}, { client: 'broke' }),
    gateway.chat('acme/broken', 'Break down'),
    gateway.chat('auto', 'Hi', {}, { client: 'stranger' }),
  ]);
  await Promise.all(responses.map((response) => response.text()));
}

test('the alert rules pass their tests, and each has one', () => {
  const tests = packagePath('deploy/prometheus/alerts.test.yml');
  promtool(['test', 'rules', tests]);
  promtool(['check', 'config', packagePath('deploy/prometheus/prometheus.yml')]);
  const named = (path: string, pattern: RegExp) => new Set(readFileSync(path, 'utf8').match(pattern));
  expect(named(tests, /(?<=alertname: )\w+/g)).toEqual(named(ALERTS, /(?<=alert: )\w+/g));
});

test('under load, every query of every panel has data in a real Prometheus', { timeout: 120_000 }, async () => {
  const { gateway, node, provider } = scene;
  const { clients } = parse(readFileSync(`${gateway.configDir}/clients.yaml`, 'utf8'));
  await gateway.configure({ files: { 'clients.yaml': stringify({ budget, clients }) } });
  node.script = { delayMs: 60 };
  provider.script = ({ raw }) =>
    raw.includes('Break down') ? { error: { status: 401 } } : { delayMs: 200, text: '{"winner": "A"}' };
  const prometheus = await startPrometheus(programs.prometheus, [new URL(gateway.url).host], ALERTS);
  onTestFinished(prometheus.stop);

  const system = { role: 'system', content: 'Be brief, and be kind. '.repeat(50) };
  const lines = chatLines(2000, 'small', { messages: [system, { role: 'user', content: 'Hi' }] });
  const batches = [await submit(gateway, lines), await submit(gateway, chatLines(1, 'acme/big'), { client: 'broke' })];

  let blank = Object.values(DASHBOARDS).flatMap(({ panels }) =>
    panels!.flatMap(({ title, targets }: any) => targets.map((target: any) => ({ title, ...target }))),
  );
  const hasData = async ({ expr, legendFormat }: any): Promise<boolean> => {
    const labels: string[] = legendFormat.match(/(?<={{)(?!tier)\w+/g) ?? [];
    const series = await prometheus.history(expr.replaceAll('$__rate_interval', '3s'));
    return series.some(
      ({ metric, values }) => labels.every((label) => metric[label]) && values.some(([, value]) => Number(value) > 0),
    );
  };
  let round = 0;
  const allHaveData = async (): Promise<boolean> => {
    await burst(round++);
    const found = await Promise.all(blank.map(hasData));
    blank = blank.filter((_, index) => !found[index]);
    // Calibration waits for a node that has nothing else to do.
    if (!blank.some(({ expr }) => expr.includes('batch'))) await batches[0]!.order('cancel');
    return blank.length === 0;
  };
  await until('every panel has data', allHaveData, 40_000).catch((error) => {
    throw new Error(`${error.message}. Blank: ${blank.map(({ title }) => title).join('; ')}`);
  });

  const { groups } = await prometheus.ask('rules');
  expect(groups.flatMap(({ rules }: any) => rules).filter(({ health }: any) => health !== 'ok')).toEqual([]);
  const firing = await prometheus.history('ALERTS{alertstate="firing"}');
  expect(firing.map(({ metric }) => metric.alertname)).toEqual(['TurnoutBudgetSpent']);
  await Promise.all(batches.map((batch) => batch.order('cancel')));
});

test('the metrics follow the conventions, and the alerts and the manual name the same ones', async () => {
  const page = await scene.gateway.processes[0]!.metrics();
  promtool(['check', 'metrics'], page);

  const exported = page.match(/(?<=^# TYPE turnout_)(?!process_|nodejs_)\w+/gm)!;
  const alerted = readFileSync(ALERTS, 'utf8').match(/(?<=turnout_)\w+/g)!;
  expect(exported).toEqual(expect.arrayContaining(alerted));
  const manual = readFileSync(packagePath('docs/monitoring.md'), 'utf8');
  expect(exported.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

test('nothing that a caller writes becomes a label', async () => {
  const { gateway, node, provider } = scene;
  node.script = { error: { status: 400, code: 'zebra', type: 'zebra', message: 'zebra' } };
  provider.script = node.script;
  const headers = { 'x-turnout-tags': 'zebra', 'x-turnout-conversation': 'zebra', 'user-agent': 'zebra' };
  const models = ['zebra', 'local/zebra', 'acme/zebra', 'zebra/big', 'auto:zebra', 'small:zebra', 'small', 'acme/big'];
  await Promise.all([
    ...models.map((model) => gateway.chat(model, 'zebra', { user: 'zebra' }, { headers })),
    gateway.chat('auto', 'Hi', {}, { client: 'zebra' }),
    gateway.post('/v1/zebra', {}),
    gateway.post('/v1/chat/completions?zebra', 'zebra'),
  ]);
  expect(await gateway.processes[0]!.metrics()).not.toContain('zebra');
});
