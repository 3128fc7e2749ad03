import { describe, expect, test } from 'vitest';
import { LAYOUTS } from '../support/gateway.ts';
import { answerOf, nextCall, useGateway } from '../support/use-gateway.ts';

const profiles = {
  aliases: { 'gpt-4o': 'acme/big', fast: 'auto' },
  profiles: {
    auto: {
      local_model: 'small',
      rules: [
        { name: 'code', when: { task: ['code'] }, route: 'acme/big' },
        { name: 'everything else', route: 'local' },
      ],
    },
  },
};
const node = {
  models: {
    small: {},
    'Qwen/Qwen3-32B': {},
    'qwen3:8b': {},
    embedder: { embedding: true },
    secret: { unlisted: true },
  },
};
const files = {
  'models.json': JSON.stringify([
    { id: 'small', presets: { writing: { temperature: 0.9, top_k: 7 } } },
    { id: 'secret' },
  ]),
};
const CODING = 'Write a Python function that parses a CSV file into a dict.';

describe.each(LAYOUTS)('%s', (layout) => {
  const scene = useGateway({ layout, profiles, node, files, acme: { models: ['big'] } });

  test('small talk is labelled and answered by the local model', async () => {
    const messages = [{ role: 'user' as const, content: 'Hi! How has your day been so far?' }];
    const { data, response } = await scene.gateway
      .openai()
      .chat.completions.create({ model: 'auto', messages })
      .withResponse();

    expect(data.choices[0]!.message.content).toBe('Hello from small.');
    expect(response.headers.get('x-sibyl-route')).toBe('local/small; profile="auto"; rule="everything else"');
    expect(await scene.gateway.decision(response)).toMatchObject({
      client: 'app',
      task: 'chat',
      route: 'local/small',
      status: 200,
    });
  });

  test('a coding task is labelled and streamed from the provider, at the price that it bills', async () => {
    const call = nextCall(scene.provider);
    const request = { model: 'auto', messages: [{ role: 'user' as const, content: CODING }], stream: true as const };
    const { data, response } = await scene.gateway.openai().chat.completions.create(request).withResponse();
    let text = '';
    for await (const chunk of data) text += chunk.choices[0]!.delta.content ?? '';

    expect(text).toBe('Hello from big.');
    const decision = await scene.gateway.decision(response);
    expect(decision).toMatchObject({ task: 'code', rule: 'code', route: 'acme/big' });
    expect(decision.cost_usd).toBeCloseTo((await call).dollars, 9);
  });

  test.each([
    ['acme/big', 'big'],
    ['gpt-4o', 'big'],
    ['fast', 'small'],
    ['auto:auto', 'small'],
    ['Qwen/Qwen3-32B', 'Qwen/Qwen3-32B'],
    ['qwen3:8b', 'qwen3:8b'],
    ['secret', 'secret'],
  ])('the name %s reaches %s', async (name, model) => {
    expect(await answerOf(await scene.gateway.chat(name))).toBe(`Hello from ${model}.`);
  });

  test('a preset fills in only the sampling fields that the client left out', async () => {
    const call = nextCall(scene.node);
    await scene.gateway.chat('small:writing', 'Hello', { temperature: 0.1 });
    expect((await call).json).toMatchObject({ model: 'small', temperature: 0.1, top_k: 7 });
  });

  test("the upstream sees the client's key order and digits", async () => {
    const schema = '{"type":"object","properties":{"why":{"type":"string"},"9":{},"1":{},"answer":{"type":"string"}}}';
    const rest = `"messages":[{"role":"user","content":"Hi"}],"seed":9007199254740993,"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":${schema}}}}`;
    const call = nextCall(scene.provider);
    await scene.gateway.post('/v1/chat/completions', `{"model":"acme/big",${rest}`);
    expect((await call).raw).toBe(`{"model":"big",${rest}`);
  });

  test('embeddings come from a local model', async () => {
    const { data } = await scene.gateway.openai().embeddings.create({ model: 'embedder', input: ['one', 'two'] });
    expect(data.map(({ embedding }) => embedding.length > 0)).toEqual([true, true]);
  });

  test('the model list has local models, presets, profiles, aliases and providers', async () => {
    const ids = (await scene.gateway.openai().models.list()).data.map(({ id }) => id);
    expect(ids).toEqual(expect.arrayContaining(['small', 'small:writing', 'auto', 'gpt-4o', 'acme/big']));
    expect(ids).not.toContain('secret');
    expect((await scene.gateway.openai().models.retrieve('acme/big')).id).toBe('acme/big');
  });

  test('explain gives the decision and sends nothing', async () => {
    const calls = scene.provider.calls.length;
    const request = { model: 'auto', messages: [{ role: 'user', content: CODING }] };
    const response = await scene.gateway.system('POST', '/router/explain', { client: 'app', request });

    expect(await response.json()).toMatchObject({ rule: 'code', route: 'acme/big', classification: { task: 'code' } });
    expect(scene.provider.calls).toHaveLength(calls);
  });

  test('a shared preamble does not hide the question, and a huge message is still labelled', async () => {
    const preamble = 'You work for the support desk of a large shop. Be polite, and follow the house style. '.repeat(
      70,
    );
    const explain = async (content: string) => {
      const request = { model: 'auto', messages: [{ role: 'user', content }] };
      return ((await (await scene.gateway.system('POST', '/router/explain', { client: 'app', request })).json()) as any)
        .classification;
    };
    expect(await explain(`${preamble}\n\nsay hi`)).not.toEqual(
      await explain(`${preamble}\n\nprove this lock-free queue is linearizable`),
    );

    const huge = await scene.gateway.chat('auto', `${CODING}\n\n${'name,age\nAda,36\n'.repeat(130_000)}`);
    expect((await scene.gateway.decision(huge)).task).toBeDefined();
  });

  test('a repeated request is logged as a regeneration', async () => {
    await scene.gateway.chat('small', 'Once more');
    expect(await scene.gateway.decision(await scene.gateway.chat('small', 'Once more'))).toMatchObject({
      regenerates: 'local/small',
    });
  });

  test('every process answers /health, /ready and /metrics', async () => {
    for (const process of scene.gateway.processes) {
      expect(await (await fetch(`${process.url}/health`)).json()).toEqual({ status: 'ok' });
      expect(await (await fetch(`${process.url}/ready`)).json()).toMatchObject({ status: 'ready' });
      expect((await process.metrics()).match(/^[a-z]\w*/gm)!.filter((name) => !name.startsWith('turnout_'))).toEqual(
        [],
      );
    }
    expect(await scene.gateway.metric('requests_total', { client: 'app', status: '200' })).toBeGreaterThan(0);
  });

  describe('bad input', () => {
    const messages = [{ role: 'user', content: 'Hi' }];
    test.each([
      ['broken JSON', '{"model": "auto", "messages": [', 400, /JSON/],
      ['no body', '', 400, /JSON|empty/],
      ['a wrong type', { model: 'auto', messages: 'Hi' }, 400, /messages/],
      ['an unknown model', { model: 'nonesuch', messages }, 404, /nonesuch/],
      ['an unknown profile', { model: 'auto:nonesuch', messages }, 404, /nonesuch/],
      ['absurd nesting', `{"model":"auto","messages":${'['.repeat(1e6)}${']'.repeat(1e6)}}`, 400, /nest/],
    ])('%s is refused with its cause', async (_name, body, status, cause) => {
      const response = await scene.gateway.post('/v1/chat/completions', body);
      expect(response.status).toBe(status);
      expect(((await response.json()) as any).error.message).toMatch(cause);
    });

    test('a body of megabytes arrives whole, and a secret at its end keeps it from the provider', async () => {
      const text = `${' '.repeat(2 ** 21)}Größe 世界`;
      const call = nextCall(scene.provider);
      await (await scene.gateway.post('/v1/responses', { model: 'acme/big', input: text })).text();
      expect((await call).json.messages).toEqual([{ role: 'user', content: text }]);

      const calls = scene.provider.calls.length;
      const response = await scene.gateway.chat('acme/big', `${text} ${['DB_PASSWORD', 'hunter2secret'].join('=')}`);
      expect(response.status).toBe(403);
      expect(scene.provider.calls).toHaveLength(calls);
    });

    test('a body over 64 MiB is refused in words that the client can read', async () => {
      const response = await scene.gateway.chat('auto', 'x'.repeat(65 * 2 ** 20));
      expect(response.status).toBe(413);
      expect(await response.text()).toContain('64 MiB');
    });

    test.each([
      ['', /No API key/],
      ['Bearer wrong', /no client/],
      ['Bearer admin-key', /admin key/],
    ])('the credential "%s" is refused', async (authorization, cause) => {
      const response = await scene.gateway.chat('auto', 'Hi', {}, { headers: { authorization } });
      expect(response.status).toBe(401);
      expect(await response.text()).toMatch(cause);
    });

    test("a client's key does not open the System API", async () => {
      const url = scene.gateway.withRole('control')[0]!.url;
      expect((await scene.gateway.post('/system/router/explain', {}, { url })).status).toBe(401);
    });
  });

  describe('a change of configuration', () => {
    test('reaches the fleet, and a bad file leaves the last good one in force', async () => {
      await scene.gateway.configure({ profiles: { profiles: { auto: { local_model: 'qwen3:8b' } } } });
      expect(await answerOf(await scene.gateway.chat('auto'))).toBe('Hello from qwen3:8b.');

      const typo = { 'profiles.yaml': 'profiles:\n  auto:\n    local_model: small\n    fallbak: []\n' };
      await expect(scene.gateway.configure({ files: typo })).rejects.toThrow(/profiles.yaml:4.*fallback/);
      expect(await answerOf(await scene.gateway.chat('auto'))).toBe('Hello from qwen3:8b.');
    });
  });
});
