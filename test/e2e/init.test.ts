import { mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, inject, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../libs/config/load.ts';
import { runCli } from '../support/run-cli.ts';
import { TurnoutProcess } from '../support/turnout-process.ts';
import { startNode } from '../upstreams/node.ts';

let home: string;
beforeEach(async () => {
  home = await mkdtemp(join(tmpdir(), 'turnout-init-'));
});
afterEach(() => rm(home, { recursive: true, force: true }));

const keys = { ANTHROPIC_API_KEY: 'first-secret', OPENAI_API_KEY: 'second-secret' };
const init = (input: string, env = {}) => runCli(['init'], { env: { TURNOUT_HOME: home, ...env }, input });

test('adds the providers that are agreed to, and a second run changes nothing', async () => {
  const { code, out } = await init('y\nn\n\n2.5\n', keys);
  expect([code, out]).toEqual([0, expect.not.stringContaining('secret')]);
  const { config, warnings } = await loadConfig(join(home, 'config'), {});
  expect([Object.keys(config!.providers), warnings]).toEqual([['anthropic'], []]);
  expect(config!.clients[0]).toMatchObject({ name: 'default', policy: 'hybrid', budget: { daily_usd: 2.5 } });
  expect(config!.profiles.auto!.rules[1]!.route).toBe('anthropic/claude-sonnet-5-5');
  expect((await stat(join(home, 'config/keys/anthropic'))).mode & 0o777).toBe(0o600);

  await init('y\nn\n\n2.5\n', keys);
  expect((await loadConfig(join(home, 'config'), {})).config).toEqual(config);
});

test('an answer that cannot be read ends it with nothing written', async () => {
  expect(await init('y\ny\n\n2,50\n', keys)).toMatchObject({ code: 1, err: expect.stringContaining('no comma') });
  await expect(stat(join(home, 'config'))).rejects.toThrow('ENOENT');
});

test('the next start uses the local server', async () => {
  const node = await startNode({ preload: ['small'] });
  onTestFinished(() => node.close());
  expect((await init(`${new URL(node.url).host}/v1\n`)).out).toContain('It serves: ');

  const env = { TURNOUT_HOME: home, TURNOUT_STARTER: 'off', TURNOUT_REDIS_PREFIX: home, REDIS_URL: inject('redisUrl') };
  const turnout = await new TurnoutProcess(undefined, env).listening();
  const response = await fetch(`${turnout.url}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'x-api-key': (await readFile(join(home, 'data/keys/default'), 'utf8')).trim() },
    body: JSON.stringify({ model: 'small', messages: [{ role: 'user', content: 'Hello' }] }),
  }).finally(() => turnout.stop('SIGKILL'));
  expect(response.headers.get('x-sibyl-route')).toBe('local/small');
});
