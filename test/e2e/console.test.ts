import { mkdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../libs/common/package-path.ts';
import { chatLine, chatLines, submit } from '../support/batches.ts';
import { launchBrowser, signIn } from '../support/browser.ts';
import { PROVIDER_KEY, writeConfig } from '../support/config-folder.ts';
import { ggufFile } from '../support/gguf.ts';
import { HELP } from '../support/machines.ts';
import { joinNode } from '../support/managed-node.ts';
import { until } from '../support/until.ts';
import { nextCall, useGateway } from '../support/use-gateway.ts';
import { SimulatedHub } from '../upstreams/hub.ts';
import { startNode } from '../upstreams/node.ts';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
const PROFILES = `calibration: { sample_rate: 1, no_seed: true }
profiles:
  auto:
    local_model: small
    rules:
      # Sums are easy, surely.
      - { name: "${MARKUP}", when: { task: [math] }, route: local }
      - { name: the rest, route: acme/big }
`;

const scene = useGateway({
  clients: { app: { budget: { daily_usd: 2 } }, learner: { calibrate: true } },
  acme: { provider_batch: false },
  files: {
    'profiles.yaml': PROFILES,
    'examples.jsonl': JSON.stringify({ text: MARKUP, task: 'code', difficulty: 'easy' }),
  },
});
let browser: Browser;
let page: Page;
/** Script errors, breaches of the content security policy, alerts, and requests to another origin. */
const mishaps: string[] = [];

const button = (name: string, within: Page | Locator = page) => within.getByRole('button', { name, exact: true });
const field = (name: string, within: Page | Locator = page) => within.getByLabel(name, { exact: true });
const region = (name: string) => page.getByRole('region', { name, exact: true });
const dialog = () => page.getByRole('dialog').last();
const row = (hasText: string) => page.getByRole('row').filter({ hasText }).first();
const shows = (where: Locator, hasText: string | RegExp) => where.filter({ hasText }).first().waitFor();
const fileText = (name: string) => readFile(join(scene.gateway.configDir, name), 'utf8');

/** For what only a later reading brings. The page's clock is put forward, so that the reading comes at once. */
async function comesToShow(where: Locator, hasText: string | RegExp): Promise<void> {
  await until(`the page shows ${hasText}`, async () => {
    await page.clock.fastForward(2000);
    return where.filter({ hasText }).first().isVisible();
  });
}

async function open(title: string): Promise<void> {
  await page.getByRole('navigation').getByRole('link', { name: title }).click();
  await page.getByRole('heading', { level: 1, name: title }).waitFor();
}

async function submitDialog(name: string): Promise<void> {
  await button(name, dialog()).click();
  await page.locator('dialog.panel').waitFor({ state: 'detached' });
}

beforeAll(async () => {
  browser = await launchBrowser();
  page = await browser.newPage();
  await page.clock.install();
  page.setDefaultTimeout(25_000);
  page.on('pageerror', ({ message }) => mishaps.push(message));
  page.on('dialog', (alert) => mishaps.push(alert.message()));
  page.on('console', (line) => /Security Policy|Trusted/.test(line.text()) && mishaps.push(line.text()));
  page.on('request', (request) => request.url().startsWith(scene.gateway.url) || mishaps.push(request.url()));
});

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') console.log(await page.locator('body').innerText());
  expect(mishaps).toEqual([]);
  expect(await page.locator('img[src=x], b:text-is("bold")').count()).toBe(0);
});

afterAll(() => browser?.close());

test('the root leads a browser to a page that needs the admin key', async () => {
  await scene.gateway.processes[0]!.logged(new RegExp(`^The console is at ${scene.gateway.url}/console, `));
  expect((await fetch(scene.gateway.url)).status).toBe(404);
  const response = await page.goto(scene.gateway.url);
  expect(response!.headers()['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  await signIn(page, 'key-of-app');
  await shows(page.getByRole('alert'), 'not the admin key');
  await signIn(page);
  await shows(region('Latest decisions'), 'No request has come yet');
  await open('Models');
  await shows(page.getByRole('main'), 'Run turnout node');
});

test('the overview follows spend, slots and faults', async () => {
  const { gateway, node, provider } = scene;
  await open('Overview');
  provider.script = { usage: { input: 100_000, output: 10_000 } };
  await (await gateway.chat('acme/big', 'Hello', { max_tokens: 10_000 })).text();
  node.script = { usage: { input: 500_000, output: 20_000 } };
  await (await gateway.chat('small')).text();
  node.script = { hold: 'headers' };
  const arriving = nextCall(node);
  const held = gateway.chat('small');
  const call = await arriving;
  await writeConfig(gateway.configDir, { files: { 'profiles.yaml': 'profiles: 1' } });

  await comesToShow(page.getByRole('alert'), /configuration is refused.*profiles\.yaml/);
  await comesToShow(region('Nodes'), /small1 of 4/);
  await comesToShow(region('Spend by client'), '$0.30 of $2.00');
  await comesToShow(region('Estimated saving'), /\$1\.20.*against acme\/big/);
  await shows(region('Local share'), '50%');
  call.release();
  await (await held).text();
  await gateway.configure({ files: { 'profiles.yaml': PROFILES } });
});

test('decisions are paged, filtered and opened by keyboard, and markup in them stays text', async () => {
  const { gateway } = scene;
  await gateway.decision(await gateway.chat(MARKUP));
  const sums = await Promise.all(
    Array.from({ length: 50 }, (_, n) => gateway.chat('auto', `What is ${n + 3} times 7?`)),
  );
  await Promise.all(sums.map((response) => gateway.decision(response)));
  await open('Decisions');
  await shows(region('Results'), '50 decisions');
  await button('Show older').click();
  await shows(region('Results'), '54 decisions');

  await field('Errors only').check();
  await shows(region('Results'), /1 decision$/);
  const link = row(MARKUP).getByRole('link');
  await link.press('Enter');
  await shows(dialog(), `Asked for${MARKUP}`);
  await page.keyboard.press('Escape');
  await link.and(page.locator(':focus')).waitFor();

  await field('Rule').fill('a&b=c #d');
  await page.keyboard.press('Enter');
  await shows(region('Results'), 'No decision matches');
  await page.reload();
  expect(await field('Rule').inputValue()).toBe('a&b=c #d');
});

test('the playground gives labels, neighbours and a reason for each rule, and sends nothing', async () => {
  const sent = scene.provider.calls.length;
  await open('Playground');
  await field('Prompt').fill(MARKUP);
  await page.keyboard.press('Control+Enter');
  await shows(region('Nearest examples'), `${MARKUP}code · easy1.00`);
  await shows(region('Rules').getByRole('row'), `${MARKUP}notask is code`);
  await shows(region('Decision'), 'Routeacme/big');
  await field('Client').selectOption('default');
  await button('Explain').click();
  await shows(region('Ruled out'), 'acme/bigprivacy');
  expect(scene.provider.calls).toHaveLength(sent);
});

test('a client is made, used, changed and deleted', async () => {
  await open('Clients');
  await button('Add client').click();
  await field('Name').fill('Not Valid');
  await field('Daily budget ($)').pressSequentially('1.05');
  await button('Create client').click();
  await shows(dialog().getByRole('alert'), 'lowercase letters');
  await field('Name').fill('ci');
  await submitDialog('Create client');
  const headers = { authorization: `Bearer ${await field('API key').inputValue()}` };
  const ask = async () => (await scene.gateway.chat('small', 'Hello', {}, { headers })).status;
  expect(await ask()).toBe(200);
  await button('Done').click();

  await button('Edit ci').click();
  await field('Policy').selectOption('hybrid');
  await field('Allowed models').pressSequentially('small, acme/*');
  await submitDialog('Save');
  expect(parse(await fileText('clients.yaml')).clients.at(-1)).toEqual({
    name: 'ci',
    key_sha256: expect.any(String),
    policy: 'hybrid',
    budget: { daily_usd: 1.05 },
    models: ['small', 'acme/*'],
  });

  await button('Edit ci').click();
  await button('Delete').click();
  await submitDialog('Delete');
  expect(await ask()).toBe(401);
});

test("the fleet's budget takes no comma, and keeps a limit that was set elsewhere meanwhile", async () => {
  await field('A day ($)').pressSequentially('1,50');
  expect(await field('A day ($)').and(page.locator(':invalid')).inputValue()).toBe('1,50');
  await field('A day ($)').fill('50');
  await scene.gateway.system('PUT', '/router/budget', { monthly_usd: 500 });
  await button('Save budget').click();
  await shows(page.getByRole('status'), 'Saved.');
  expect(parse(await fileText('clients.yaml')).budget).toEqual({ daily_usd: 50, monthly_usd: 500 });
  expect(await field('A month ($)').inputValue()).toBe('500');
});

test('a provider is added once its key works, and can be paused', async () => {
  await open('Providers');
  await button('Add provider').click();
  await field('Name').fill('second');
  await field('Base URL').fill(`${scene.provider.url}/v1`);
  await field('API key').fill('wrong-key');
  await dialog().getByText('Prices', { exact: true }).click();
  await button('Add a price').click();
  for (const [name, text] of Object.entries({ Model: 'big', Input: '1', Output: '2' })) await field(name).fill(text);
  await button('Create provider').click();
  await shows(dialog().getByRole('alert'), 'refuses the key');
  await field('API key').fill(PROVIDER_KEY);
  await submitDialog('Create provider');
  expect(parse(await fileText('providers.yaml')).providers.second.prices).toEqual({ big: { input: 1, output: 2 } });
  expect((await scene.gateway.chat('second/big')).status).toBe(200);
  await button('Pause', row('second')).click();
  await shows(row('second'), 'paused');
});

test('a change to a profile is replayed before it can be saved, and leaves the rest of the file alone', async () => {
  await open('Profiles');
  await page.getByRole('link', { name: 'Edit auto' }).click();
  const route = field('Route').first();
  await route.fill('acme/big');
  await button('Replay before saving').click();
  await shows(region('Replay').getByRole('row'), `local/smallacme/big${MARKUP}50+$`);
  expect(await fileText('profiles.yaml')).toBe(PROFILES);

  await route.fill('small');
  await button('Replay before saving').click();
  await submitDialog('Save');
  expect(await fileText('profiles.yaml')).toBe(PROFILES.replace('route: local', 'route: small'));
});

test('an edit that was saved elsewhere meanwhile is not overwritten', async () => {
  await page.getByRole('link', { name: 'Edit auto' }).click();
  await field('Fallback').fill('local');
  await scene.gateway.configure({ files: { 'profiles.yaml': PROFILES } });
  await button('Replay before saving').click();
  await shows(dialog().getByRole('alert'), 'changed elsewhere');
  await button('Close').click();
});

test('a batch shows its progress and errors, and is cancelled', async () => {
  scene.provider.script = ({ raw }) =>
    raw.includes('wait') ? { hold: 'headers' } : raw.includes('fail') ? { error: { status: 400 } } : {};
  const lines = [...chatLines(2, 'acme/big'), ...['fail', 'wait'].map((id) => chatLine(id, 'acme/big'))];
  const batch = await submit(scene.gateway, lines);
  await batch.reaches('has three results', ({ succeeded, failed }) => succeeded + failed === 3);
  await open('Batches');
  await row('3 of 4').getByRole('link').click();
  await shows(region('Latest errors'), '400');
  await button('Cancel batch').click();
  await button('Cancel batch', dialog()).click();
  await comesToShow(page.getByRole('dialog', { name: 'Batch', exact: true }), /Statecancell/);
  for (const call of scene.provider.calls) call.release();
  expect((await batch.ended()).batch.status).toBe('cancelled');
  await button('Close').click();
});

test('calibration shows its grid and curve, and a proposal is applied', { timeout: 90_000 }, async () => {
  const { gateway, node, provider } = scene;
  const status = async (): Promise<any> => (await gateway.system('GET', '/status')).json();
  node.script = { text: 'wrong' };
  provider.script = ({ raw, json }) => {
    if (!raw.includes('answer_a')) return { text: 'right' };
    return { text: `{"winner": "${JSON.parse(json.messages[1].content).answer_a === 'right' ? 'A' : 'B'}"}` };
  };
  const ask = async (n: number) =>
    (await gateway.chat('auto', `What is ${n + 3} times 7?`, {}, { client: 'learner' })).text();
  await Promise.all(Array.from({ length: 50 }, (_, n) => ask(n)));
  await until(
    'there is a proposal',
    async () => (await (await gateway.system('GET', '/router/calibration')).text()).includes('"rule"'),
    60_000,
  );
  await open('Calibration');
  await shows(region('Where local is good enough').getByRole('row'), 'math0%of 50');
  await region('Cost and quality').getByRole('slider').press('End');
  await shows(region('Cost and quality'), 'Sending 100% to a provider keeps 100%');
  await button('Apply', row('math · easy')).click();
  await shows(region('Proposals'), 'Nothing to propose');
  expect(await fileText('profiles.yaml')).toContain('calibration: math easy');

  // Its 150 provider calls outnumber the clients' answers, nearly all of which were local.
  const { today, clients } = await status();
  expect(today.local_share).toBeGreaterThan(0.9);
  expect(clients.map(({ name }: any) => name)).toContain('@calibration');
});

test("a managed node's model is downloaded and set, and its GPUs are chosen", async () => {
  const { gateway } = scene;
  const [hub, server] = [await new SimulatedHub().listen(), await startNode({ models: ['tiny'] })];
  onTestFinished(() => server.close().then(() => hub.close()));
  hub.repos['acme/tiny'] = { files: { 'tiny.gguf': ggufFile() } };
  await mkdir(join(gateway.home, 'gpu/config'), { recursive: true });
  const PATH = [packagePath('test/upstreams/programs'), process.env.PATH].join(delimiter);
  await joinNode(gateway, 'gpu', { PATH, HF_ENDPOINT: hub.url, SIMULATED_NODE_URL: server.url, SIMULATED_HELP: HELP });
  const onNode = async (name: string) => parse(await readFile(join(gateway.home, 'gpu/config', name), 'utf8'));

  await open('Downloads');
  await field('Source').fill('acme/tiny');
  await button('Download').click();
  await comesToShow(row('acme/tiny'), 'done');

  await open('Models');
  await button('Edit tiny').click();
  await field('Context').fill('4096');
  await field('Sampling preset').selectOption('coding');
  await gateway.system('PUT', '/models/tiny', { batch: 1024 });
  await submitDialog('Save');
  await shows(row('tiny'), '4,096');
  expect(await onNode('models.yaml')).toEqual({ tiny: { batch: 1024, ctx_size: 4096, preset: 'coding' } });

  await open('Hardware');
  await page.getByRole('checkbox', { name: /CUDA1/ }).check();
  await gateway.system('PUT', '/hardware', { layout: 'pin' });
  await button('Save').click();
  await shows(page.getByRole('status'), 'Saved.');
  expect(await onNode('hardware.yaml')).toEqual({ layout: 'pin', gpus: [0, 1] });
});

test('every page fits a phone, and the theme is kept', async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const title of await page.getByRole('navigation').getByRole('link').allTextContents()) {
    await open(title);
    await page.locator('.card').first().waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth'), title).toBe(360);
  }
  await button('Switch between light and dark').click();
  await page.reload();
  expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(15, 18, 20)');
});

test('an outage is named, and signing out forgets the key', async () => {
  await open('Overview');
  await region('Nodes').waitFor();
  await page.context().setOffline(true);
  await comesToShow(page.getByRole('alert'), /does not answer.*out of date/);
  await button('Sign out').click();
  await field('Admin key').waitFor();
  expect(await page.evaluate('sessionStorage.length')).toBe(0);
});
