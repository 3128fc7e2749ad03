import { request } from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startNode } from '../../test/upstreams/node.ts';
import { probeServer } from './probe.ts';
import { readCommand } from './probe-command.ts';

async function nodeWith(options) {
  const node = await startNode(options);
  onTestFinished(() => node.close());
  const get = async (path) => {
    const { statusCode, body } = await request(node.url + path);
    return { status: statusCode, json: await body.json().catch(() => undefined) };
  };
  const open = async (path) => (await request(node.url + path)).body;
  const asked = (part) => node.gets.filter((path) => path.includes(part));
  return { node, get, open, asked };
}

function serving(replies, asked: string[] = []) {
  return async (path) => {
    asked.push(path);
    return { status: path in replies ? 200 : 404, json: replies[path] };
  };
}

describe('llama-swap', () => {
  test('an idle model is described from its command and never touched', async () => {
    const { node, get, asked } = await nodeWith({ models: { a: { context: 8192 }, b: {} }, preload: ['a'] });
    const { kind, models } = await probeServer(get, await probeServer(get));
    expect(kind).toBe('llama-swap');
    expect(models).toMatchObject([
      { id: 'a', loaded: true, slots: 4, context: 8192, poolTokens: 8192 },
      { id: 'b', loaded: false },
    ]);
    expect(asked('props')).toEqual([]);
    expect(node.counters.loads).toBe(0);
  });

  test('a model in use is asked once, and remembered after it has left', async () => {
    const models = { a: { slots: 4, context: 1000, tools: false, aliases: ['first'] }, b: {} };
    const { node, get, asked } = await nodeWith({ models, preload: ['a'] });
    const inUse = new Set(['first']);
    const facts = await probeServer(get, await probeServer(get, undefined, inUse), inUse);
    expect(asked('props')).toHaveLength(1);

    await get('/props?model=b');
    const [a] = (await probeServer(get, facts)).models;
    expect(node.loaded).toEqual(['b']);
    expect(a).toMatchObject({ loaded: false, slots: 4, context: 1000, tools: false, images: false });
    expect(a!.poolTokens).toBeUndefined();
  });

  test('no model is asked while a call waits to replace it', async () => {
    const { get, asked } = await nodeWith({ models: ['a', 'b'], preload: ['a'] });
    await probeServer(get, undefined, new Set(['a', 'b']));
    expect(asked('props')).toEqual([]);
  });

  test('unlisted models come from the event stream, which is not read on every probe', async () => {
    const { get, open, asked } = await nodeWith({ models: { a: {}, hidden: { unlisted: true, aliases: ['h'] } } });
    const facts = await probeServer(get, await probeServer(get, undefined, undefined, open), undefined, open);
    expect(facts.models[1]).toEqual({ id: 'hidden', aliases: ['h'], unlisted: true, loaded: false });
    expect(asked('events')).toHaveLength(1);

    const edited = await nodeWith({ models: ['a'] });
    const later = await probeServer(edited.get, { ...facts, unlistedAskedAtMs: 0 }, undefined, edited.open);
    expect(later.models.map(({ id }) => id)).toEqual(['a']);
  });

  test('a changed command discards what was learned, and no command is kept', async () => {
    const withCommand = (cmd) =>
      serving({
        '/v1/models': { data: [{ id: 'a' }] },
        '/running': { running: [{ model: 'a', state: 'starting', cmd }] },
      });
    const before = await probeServer(withCommand('llama-server -c 4096 --api-key hunter2'));
    const after = await probeServer(withCommand('llama-server -np 2'), before);
    expect(JSON.stringify(before)).not.toContain('hunter2');
    expect(after.models).toEqual([
      { id: 'a', slots: 2, loaded: false, loading: true, commandDigest: expect.any(String) },
    ]);
  });

  test('what may run on another machine is not local', async () => {
    const entry = (id, llamaswap) => ({ id, owned_by: 'llama-swap', meta: { llamaswap } });
    const data = [entry('a', { type: 'model' }), entry('old', { peerID: 'p' }), entry('any', { type: 'selector' })];
    const { models } = await probeServer(serving({ '/v1/models': { data }, '/running': { running: null } }));
    expect(models).toEqual([{ id: 'a', loaded: false }]);
  });
});

describe('other servers', () => {
  test('llama-server', async () => {
    const { get } = await nodeWith({ kind: 'llama-server', context: 4096, images: true });
    expect(await probeServer(get)).toEqual({
      kind: 'llama-server',
      models: [{ id: 'small', loaded: true, slots: 4, context: 4096, poolTokens: 4096, tools: true, images: true }],
    });
  });

  test("llama-server's router mode is told not to load", async () => {
    const asked: string[] = [];
    const data = ['loaded', 'unloaded'].map((value) => ({ id: value, owned_by: 'llamacpp', status: { value } }));
    await probeServer(serving({ '/v1/models': { data } }, asked));
    expect(asked).toEqual(['/v1/models', '/props?model=loaded&autoload=false']);
  });

  test('vLLM', async () => {
    const data = [{ id: 'Qwen/Qwen3-32B', owned_by: 'vllm', max_model_len: 40_960 }];
    expect(await probeServer(serving({ '/v1/models': { data } }))).toEqual({
      kind: 'vllm',
      models: [{ id: 'Qwen/Qwen3-32B', loaded: true, context: 40_960 }],
    });
  });

  test('Ollama, without its cloud models', async () => {
    const names = ['qwen3:8b', 'phi:latest', 'big:120b-cloud'];
    const get = serving({
      '/v1/models': { data: names.map((id) => ({ id, owned_by: 'library' })) },
      '/api/tags': { models: names.map((name) => ({ name })) },
      '/api/ps': { models: [{ name: 'qwen3:8b', context_length: 4096 }] },
    });
    expect(await probeServer(get)).toEqual({
      kind: 'ollama',
      models: [
        { id: 'qwen3:8b', loaded: true, context: 4096 },
        { id: 'phi:latest', aliases: ['phi'], loaded: false },
      ],
    });
  });

  test('a minimal server costs one request a probe', async () => {
    const replies = { '/v1/models': { data: [{ id: 'm', context_length: 'long' }] } };
    const asked: string[] = [];
    const facts = await probeServer(serving(replies, asked), await probeServer(serving(replies)));
    expect(facts).toEqual({ kind: 'compatible', models: [{ id: 'm', loaded: true }] });
    expect(asked).toEqual(['/v1/models']);
  });
});

test('a failure names its cause', async () => {
  const { node, get } = await nodeWith({ key: 'secret' });
  await expect(probeServer(get)).rejects.toThrow('refused the API key');
  await expect(probeServer(serving({}))).rejects.toThrow('404 to GET /v1/models');
  await expect(probeServer(serving({ '/v1/models': '<html>' }))).rejects.toThrow('not a list of models');
  await node.close();
  await expect(probeServer(get)).rejects.toThrow(/ECONNREFUSED|ECONNRESET|closed/);
});

test.each([
  ['llama-server -c 8192', { slots: 4, context: 8192, shared: true }],
  ['llama-server -c 8192 -np 2', { slots: 2, context: 4096, shared: false }],
  ['llama-server --ctx-size 8192 --parallel 2 -kvu', { slots: 2, context: 8192, shared: true }],
  ['llama-server -c 1024\n# -c 99\n-c 2048 -np -1', { slots: 4, context: 2048, shared: true }],
  ['llama-server -c 0 --embeddings --mmproj p.gguf', { slots: 4, shared: true, embedding: true, images: true }],
  ['docker run -c 512 vllm/vllm-openai --max_model_len=9000 --max-num-seqs 16', { slots: 16, context: 9000 }],
])('reads the command %j', (command, facts) => {
  expect(readCommand(command)).toEqual(facts);
});
