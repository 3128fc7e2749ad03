import { chmod, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, describe, expect, test } from 'vitest';
import { ADMIN_KEY, PRICES, PROVIDER_KEY } from '../support/config-folder.ts';
import { mockServer } from '../support/mock-server.ts';
import { adminEnv, manage, runCli } from '../support/run-cli.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';

const listing = (input: number) => ({ models: { fresh: { cost: { input, output: 10 }, limit: { context: 9000 } } } });
const index = (input: number) => ({
  acme: listing(input),
  anthropic: listing(1),
  openai: listing(1),
  other: listing(1),
});
let download: [number, unknown] = [200, index(3)];
const modelsDev = await mockServer(() => download);
afterAll(modelsDev.close);

const scene = useGateway({
  env: { TURNOUT_MODELS_DEV_URL: modelsDev.url },
  files: {
    'profiles.yaml':
      'sensitive_words: [nightjar] # the project\nprofiles:\n  # The usual one.\n  auto: { local_model: "*" }\n',
    'examples.jsonl': '# Ours.\n',
  },
});

async function api(method: string, path: string, body?: unknown): Promise<{ status: number; json: any }> {
  const response = await scene.gateway.system(method, path, body);
  return { status: response.status, json: await response.json().catch(() => undefined) };
}
const file = (name: string) => readFile(join(scene.gateway.configDir, name), 'utf8');
const chatWith = async (key: string, model = 'small') =>
  (await scene.gateway.chat(model, 'Hi', {}, { headers: { authorization: `Bearer ${key}` } })).status;
const everythingLogged = () => scene.gateway.processes.flatMap(({ lines }) => lines).join('\n');

describe('clients', () => {
  test('a key works from the moment that it is shown until it is rotated or deleted', async () => {
    const { status, json } = await api('POST', '/router/clients', { name: 'ci' });
    expect([status, json.policy]).toEqual([201, 'local-only']);
    expect([await chatWith(json.key), await chatWith(json.key, 'acme/big')]).toEqual([200, 403]);
    expect((await api('PUT', '/router/clients/ci', { policy: 'hybrid' })).status).toBe(200);
    expect(await chatWith(json.key, 'acme/big')).toBe(200);

    const { key } = (await api('POST', '/router/clients/ci/key')).json;
    expect([await chatWith(json.key), await chatWith(key)]).toEqual([401, 200]);
    expect(JSON.stringify((await api('GET', '/router')).json)).not.toMatch(/sk-turnout|key_sha256|provider-key/);
    expect(await file('clients.yaml')).not.toContain(key);
    expect((await api('DELETE', '/router/clients/ci')).status).toBe(204);
    expect(await chatWith(key)).toBe(401);
    expect(everythingLogged()).toContain('rotate the key of the client ci');
    expect(everythingLogged()).not.toContain(key);
  });

  test.each([
    [400, 'POST', '/router/clients', { name: 'x', polcy: 'hybrid' }, 'did you mean policy'],
    [400, 'POST', '/router/clients', { name: 'x', budget: { daily_usd: '2' } }, 'budget.daily_usd'],
    [400, 'POST', '/router/clients', { name: 'x'.repeat(2 ** 20) }, '1 MiB'],
    [400, 'PATCH', '/router/clients/app', { wieght: 2 }, 'did you mean weight'],
    [422, 'POST', '/router/additions', { keys: { stray: 'key' } }, 'no provider'],
    [422, 'POST', '/router/clients', { name: 'No Good' }, 'lowercase'],
    [422, 'PATCH', '/router/clients/app', { budget: { daily_usd: -1 } }, 'at least 0'],
    [409, 'POST', '/router/clients', { name: 'app' }, 'already'],
    [409, 'POST', '/router/clients', { name: 'open-webui' }, 'built in'],
    [409, 'DELETE', '/router/clients/default', undefined, 'built in'],
    [409, 'POST', '/router/clients/default/key', undefined, 'built in'],
    [404, 'PUT', '/router/clients/nobody', {}, 'no client'],
    [422, 'PUT', '/router/profiles', { aliases: { a: 'auto:missing' } }, 'no profile is named'],
    [422, 'PUT', '/router/providers/Bad_Name', { type: 'anthropic' }, 'lowercase'],
    [422, 'PUT', '/router/providers/half', { type: 'openai' }, 'base_url'],
    [422, 'PUT', '/router/examples', { examples: [{ text: 'x', task: 'cooking', difficulty: 'easy' }] }, 'task'],
    [422, 'GET', '/usage?by=colour', undefined, 'must be one of'],
  ])('%i for %s %s', async (status, method, path, body, words) => {
    const before = await Promise.all(['clients.yaml', 'profiles.yaml'].map(file));
    expect(await api(method, path, body)).toEqual({ status, json: { error: expect.stringContaining(words) } });
    expect(await Promise.all(['clients.yaml', 'profiles.yaml'].map(file))).toEqual(before);
  });

  test('a budget is not lifted by a forgotten body, or by a 0 that was meant to stop spending', async () => {
    await api('POST', '/router/clients', { name: 'capped', budget: { daily_usd: 5 }, cache: {} });
    expect((await api('PUT', '/router/clients/capped')).status).toBe(400);
    await expect(manage(scene.gateway, 'clients set capped --daily-usd 0')).rejects.toThrow('turnout pause');
    expect((await api('GET', '/router/clients/capped')).json.budget).toEqual({ daily_usd: 5 });
    expect(await manage(scene.gateway, 'clients set capped --daily-usd none --cache-seconds 0')).not.toMatch(
      /\$5|3600/,
    );
  });

  test('changes made at once are all kept', async () => {
    const names = Array.from({ length: 12 }, (_, n) => `team-${n}`);
    await Promise.all(names.map((name) => api('POST', '/router/clients', { name })));
    expect((await api('GET', '/router')).json.clients.map(({ name }: any) => name)).toEqual(
      expect.arrayContaining(names),
    );
  });

  test('a write with an old If-Match is refused', async () => {
    const read = await scene.gateway.system('GET', '/router');
    const headers = { authorization: `Bearer ${ADMIN_KEY}`, 'if-match': read.headers.get('etag')! };
    const put = (weight: number) =>
      fetch(`${read.url}/clients/app`, { method: 'PATCH', headers, body: `{"weight":${weight}}` });
    expect([(await put(2)).status, (await put(3)).status]).toEqual([200, 409]);
  });

  test("changes to the fleet's budget that come at once are both kept", async () => {
    const { gateway } = scene;
    await Promise.all([manage(gateway, 'budget --daily-usd 50'), api('PATCH', '/router/budget', { monthly_usd: 500 })]);
    expect((await api('GET', '/router')).json.budget).toEqual({ daily_usd: 50, monthly_usd: 500 });
    expect((await api('PATCH', '/router/budget', { daily_usd: -1 })).status).toBe(422);
    expect((await api('PATCH', '/router/budget', { daily_usd: null, monthly_usd: 0 })).status).toBe(200);
    expect((await api('GET', '/router')).json.budget).toBeUndefined();
  });

  test('of two providers that are created at once under one name, the second is refused', async () => {
    const create = (concurrency: number) =>
      api('POST', '/router/providers/twin', { type: 'openai', base_url: scene.provider.url, concurrency });
    const answers = await Promise.all([create(2), create(3)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
    expect((await api('GET', '/router/providers/twin')).json).toEqual(
      answers.find(({ status }) => status === 201)!.json,
    );
    await api('DELETE', '/router/providers/twin');
  });

  test('from the command line', async () => {
    const { gateway } = scene;
    const key = /sk-\S+/.exec(
      await manage(gateway, 'clients add bot --policy hybrid --daily-usd $2.5 --models acme/*'),
    )![0];
    expect([await chatWith(key, 'acme/big'), await chatWith(key)]).toEqual([200, 403]);
    const changed = JSON.parse(await manage(gateway, 'clients set bot --monthly-usd 9 --set models=null --json'));
    expect([changed.budget, changed.models]).toEqual([{ daily_usd: 2.5, monthly_usd: 9 }, undefined]);
    expect(await manage(gateway, 'clients')).toMatch(/^bot +hybrid +\$2\.50 +\$9\.00/m);
    const refused = await runCli(['clients', 'remove', 'default'], { env: adminEnv(gateway) });
    expect(refused).toMatchObject({ code: 1, err: expect.stringContaining('default is built in') });
  }, 90_000);
});

describe('providers', () => {
  const second = () => ({ type: 'openai', base_url: `${scene.provider.url}/v1`, prices: { big: PRICES } });

  test('a key is tried first, stored for its owner alone, and kept when it is left out', async () => {
    expect((await api('PUT', '/router/providers/second', { ...second(), api_key: 'mistyped' })).status).toBe(422);
    expect(await file('providers.yaml')).not.toContain('second');

    const { json } = await api('PUT', '/router/providers/second', { ...second(), api_key: `${PROVIDER_KEY}\n` });
    expect(json.key_set).toBe(true);
    expect((await scene.gateway.chat('second/big')).status).toBe(200);
    expect((await stat(join(scene.gateway.configDir, 'keys/second'))).mode & 0o777).toBe(0o600);
    expect((await api('PUT', '/router/providers/second', second())).json.key_set).toBe(true);
    expect(JSON.stringify(json) + everythingLogged() + (await file('providers.yaml'))).not.toContain(PROVIDER_KEY);
  });

  test('a stored key does not follow its provider to another host', async () => {
    const { status, json } = await api('PATCH', '/router/providers/second', { base_url: scene.node.url });
    expect([status, json.error]).toEqual([422, expect.stringContaining('api_key')]);
  });

  test('nor does a key in the environment', async () => {
    await api('PUT', '/router/providers/outside', { ...second(), key_env: 'OUTSIDE_KEY' });
    const move = async (fields: object) =>
      (await api('PATCH', '/router/providers/outside', { base_url: scene.node.url, ...fields })).status;
    expect([await move({}), await move({ key_env: null })]).toEqual([422, 200]);
    expect((await api('GET', '/router/providers/outside')).json.base_url).toBe(scene.node.url);
  });

  test("nor does a vendor's usual key, however the address is given", async () => {
    const added = await manage(scene.gateway, `providers add groq --set base_url=${scene.provider.url}/v1 --json`);
    expect(JSON.parse(added)).not.toHaveProperty('key_env');
  });

  test('one that a profile names cannot be deleted, and profiles.yaml keeps its comments', async () => {
    const auto = (fallback: string[]) => ({ profiles: { auto: { local_model: '*', fallback } } });
    expect((await api('PUT', '/router/profiles', auto(['second/big']))).json.sensitive_words).toEqual(['nightjar']);
    expect(await file('profiles.yaml')).toMatch(/# the project[\s\S]*# The usual one/);
    expect(await api('DELETE', '/router/providers/second')).toMatchObject({ status: 409 });
    await api('PUT', '/router/profiles', auto([]));
    expect((await api('DELETE', '/router/providers/second')).status).toBe(204);
    await expect(file('keys/second')).rejects.toThrow('ENOENT');
  });

  test('from the command line', async () => {
    await manage(scene.gateway, `providers add third --base-url ${scene.provider.url}/v1 --key-stdin`, PROVIDER_KEY);
    expect(JSON.parse(await manage(scene.gateway, 'providers --json')).third.key_set).toBe(true);
    expect(await manage(scene.gateway, 'explain --client app --model third/big Hello')).toMatch(/^Route +third\/big/);
  }, 90_000);
});

test('an emptied profiles.yaml lifts no sensitive word, nor does a change that is made on top of it', async () => {
  const { gateway } = scene;
  const whole = await file('profiles.yaml');
  await expect(gateway.configure({ files: { 'profiles.yaml': '' } })).rejects.toThrow('would drop the sensitive words');
  expect((await api('PATCH', '/router/profiles', { aliases: { mini: 'small' } })).status).toBe(422);
  expect((await gateway.chat('acme/big', 'About Nightjar')).status).toBe(403);
  await gateway.configure({ files: { 'profiles.yaml': whole } });
});

test('what is read can be written back unchanged', async () => {
  for (const path of ['/router/profiles', '/router/clients/app']) {
    const { json } = await api('GET', path);
    expect(await api('PUT', path, json)).toEqual({ status: 200, json });
  }
});

test('new examples reach the classifier', async () => {
  const example = { text: 'Frobnicate the quuxes', task: 'math', difficulty: 'hard' };
  await api('PUT', '/router/examples', { examples: [example] });
  expect(await file('examples.jsonl')).toBe(`# Ours.\n${JSON.stringify(example)}\n`);
  expect((await api('GET', '/router/examples')).json.examples).toEqual([example]);
  await until('the example is the nearest', async () => {
    const { json } = await api('POST', '/router/classify', { text: example.text });
    return json.index.ready && json.classification.neighbors[0].text === example.text;
  });
});

describe('prices', () => {
  const inputPrice = async () => {
    const request = { model: 'acme/fresh', messages: [{ role: 'user', content: 'Hi' }] };
    return (await api('POST', '/router/explain', { client: 'app', request })).json.price?.input;
  };

  test('are downloaded unasked, over the built-in ones', async () => {
    expect(await until('the download is in force', inputPrice)).toBe(3);
    const { models } = (await api('GET', '/router/catalog/anthropic?q=HAIKU-5')).json;
    expect(models).toMatchObject([{ id: 'claude-haiku-5-5', max_output: 128_000 }]);
  });

  test.each<[number, unknown]>([
    [503, index(7)],
    [200, JSON.stringify(index(7)).slice(0, -9)],
    [200, '<html>Sign in</html>'],
    [200, { acme: listing(7) }],
  ])('a broken download changes nothing (%#)', async (...broken) => {
    download = broken;
    expect((await api('POST', '/router/catalog/refresh')).status).toBe(502);
    expect(await inputPrice()).toBe(3);
    expect((await api('GET', '/router/catalog')).json.error).toContain('stay as they were');
  });

  test('a provider whose entry cannot be read keeps its prices', async () => {
    download = [200, index(-1)];
    expect((await api('POST', '/router/catalog/refresh')).status).toBe(200);
    expect(await inputPrice()).toBe(3);
  });

  // Root may write anywhere.
  test.skipIf(process.getuid?.() === 0)('a read-only folder refuses a write, and still gets prices', async () => {
    await chmod(scene.gateway.configDir, 0o555);
    try {
      const { status, json } = await api('POST', '/router/clients', { name: 'late' });
      expect([status, json.error]).toEqual([409, expect.stringContaining('read-only')]);
      download = [200, index(4)];
      expect((await api('POST', '/router/catalog/refresh')).status).toBe(200);
      expect(await inputPrice()).toBe(4);
    } finally {
      await chmod(scene.gateway.configDir, 0o755);
    }
  });
});

test('an Open WebUI gets a working connection, once, and keeps its others', async () => {
  const other = `${scene.provider.url}/v1`;
  let settings: any = {
    ENABLE_OPENAI_API: false,
    OPENAI_API_BASE_URLS: [other],
    OPENAI_API_KEYS: [],
    OPENAI_API_CONFIGS: {},
  };
  const webUi = await mockServer(({ method, url, headers }, body) => {
    if (headers.authorization !== 'Bearer theirs') return [401, {}];
    if (`${method} ${url}` === 'POST /openai/config/update') settings = JSON.parse(body);
    return [url!.startsWith('/openai/config') ? 200 : 404, settings];
  });
  const connect = async (api_key: string) =>
    (await api('PUT', '/integrations/open-webui', { url: webUi.url, api_key })).status;
  expect([await connect('mistyped'), await connect('theirs'), await connect('theirs')]).toEqual([422, 200, 200]);
  webUi.close();

  expect(settings).toMatchObject({
    ENABLE_OPENAI_API: true,
    OPENAI_API_BASE_URLS: [other, `${scene.gateway.url}/v1`],
    OPENAI_API_CONFIGS: { 0: { enable: false }, 1: { enable: true } },
  });
  const key = settings.OPENAI_API_KEYS[1];
  expect([await chatWith(key), await chatWith(key, 'acme/big')]).toEqual([200, 403]);
});

test('answers match the OpenAPI document', async () => {
  const { paths } = (await api('GET', '/openapi.json')).json;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  for (const path of [
    '/router',
    '/router/stats',
    '/router/catalog',
    '/router/examples',
    '/status',
    '/usage',
    '/decisions',
  ]) {
    const { schema } = paths[path].get.responses[200].content['application/json'];
    expect(ajv.validate(schema, (await api('GET', path)).json) || ajv.errors, path).toBe(true);
  }
  expect(paths['/router/clients/{name}'].put.parameters).toMatchObject([{ name: 'name', in: 'path', required: true }]);
});
