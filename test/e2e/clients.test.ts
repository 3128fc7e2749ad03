import { afterAll, afterEach, beforeAll, describe, expect, inject, test } from 'vitest';
import { TURNS } from '../protocol/bridge.ts';
import { chunk, completion, PNG } from '../protocol/wire.ts';
import { Gateway, LAYOUTS } from '../support/gateway.ts';
import { answerOf, errorOf, nextCall } from '../support/use-gateway.ts';
import { startAnthropic } from '../upstreams/anthropic.ts';
import { startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';

const PROTOCOLS = Object.entries(TURNS);
const ask = (content = 'Go.') => [{ role: 'user' as const, content }];
const toolCalls = [{ name: 'ls', arguments: { d: 'a' } }, { name: 'now' }];
const called = [
  ['ls', { d: 'a' }],
  ['now', {}],
];
const profiles = {
  profiles: {
    auto: { local_model: 'small', fallback: ['acme/big'] },
    plain: { local_model: 'bare', fallback: ['acme/big'] },
  },
};

describe.each(LAYOUTS)('%s', async (layout) => {
  const models = { small: { slots: 1, context: 4096 }, bare: { tools: false } };
  const groups = [{ members: ['small', 'bare'], swap: false }];
  const node = await startNode({ models, groups, preload: ['small', 'bare'] });
  const [acme, native, claude] = await Promise.all([startProvider(), startProvider(), startAnthropic()]);
  const ROUTES = { 'local/small': node, 'acme/big': acme, 'native/big': native, 'claude/big': claude };
  let gateway: Gateway;
  const sdks = (model: string) => ({ openai: gateway.openai(), anthropic: gateway.anthropic(), model });

  beforeAll(async () => {
    gateway = await Gateway.start({
      redisUrl: inject('redisUrl'),
      layout,
      nodes: [node],
      profiles,
      providers: {
        acme: { upstream: acme },
        native: { upstream: native, speaks: ['responses'] },
        claude: { upstream: claude, type: 'anthropic' },
      },
      env: { TURNOUT_KEEP_ALIVE_SECONDS: '0.4' },
    });
  });
  afterEach(() => {
    for (const upstream of Object.values(ROUTES)) upstream.script = {};
  });
  afterAll(() => Promise.all([gateway?.stop(), ...Object.values(ROUTES).map((upstream) => upstream.close())]));

  describe.each(PROTOCOLS)('a %s client', (_protocol, turn) => {
    test.each(Object.entries(ROUTES))('completes a tool loop on %s', async (model, upstream) => {
      for (const stream of [false, true]) {
        const history = ask();
        upstream.next({ reasoning: 'Two tools.', text: 'Looking.', toolCalls });
        expect(await turn(sdks(model), history, stream)).toMatchObject({ text: 'Looking.', called });
        expect((await turn(sdks(model), history, stream)).text).toBe('The tool said: done, done');
      }
    });

    test('moves between a local model and Anthropic from turn to turn', async () => {
      const history = ask();
      for (const [index, model] of (['local/small', 'claude/big', 'local/small', 'claude/big'] as const).entries()) {
        const id = model === 'local/small' ? 'fs.read:0' : undefined;
        ROUTES[model].next({ reasoning: 'hmm', toolCalls: [{ id, name: 'ls', arguments: { d: 'a' } }] });
        expect((await turn(sdks(model), history, index < 2)).called).toHaveLength(1);
      }
    });

    const call = (index: number, name: string, text: string) => ({
      index,
      id: name,
      function: { name, arguments: text },
    });
    const whole = [call(0, 'ls', '{"d":"a"}'), call(1, 'now', '{}')].map((one) => ({ ...one, type: 'function' }));
    const opening = chunk({ role: 'assistant', content: '' });
    const said = [opening, chunk({ content: 'Looking.' }), chunk({ tool_calls: whole }), chunk({}, 'tool_calls')];
    const counted = (text: string) => text.replace('{', '{"usage":{"prompt_tokens":7,"completion_tokens":3},');
    test.each([
      ['comments', { chunks: said.flatMap((text) => [': OPENROUTER PROCESSING\n\n', text]) }],
      ['reasoning', { chunks: said.toSpliced(1, 0, chunk({ reasoning: 'hmm', content: null, tool_calls: [] })) }],
      ['CRLF and no space', { chunks: said.map((text) => text.replaceAll('\n', '\r\n').replace(': ', ':')) }],
      ['usage on every chunk', { chunks: said.map(counted) }],
      [
        'no stream at all',
        {
          chunks: [completion({ content: 'Looking.', tool_calls: whole }, 'tool_calls')],
          headers: { 'content-type': 'application/json' },
        },
      ],
    ])('reads a stream from a provider that sends %s', async (_habit, script) => {
      acme.next(script);
      expect(await turn(sdks('acme/big'), ask(), true)).toMatchObject({ text: 'Looking.', called });
    });
  });

  test('streams that wait for a slot get keep-alives that their SDKs accept', async () => {
    const blocking = nextCall(node.next({ hold: 'headers' }));
    const blocker = gateway.chat('small');
    await (await blocking).held;
    node.script = { text: 'At last.' };
    const waiting = PROTOCOLS.map(([, turn]) => turn(sdks('small'), ask(), true));
    // A later stream's second keep-alive shows that the earlier ones have had theirs.
    const witness = (await gateway.chat('small', 'Hi', { stream: true })).body!.getReader();
    await witness.read();
    await witness.read();
    node.release();
    expect((await Promise.all(waiting)).map(({ text }) => text)).toEqual(['At last.', 'At last.', 'At last.']);
    await Promise.all([blocker, witness.cancel()]);
  });

  test('a tool loop stays on the route that it fell back to, and the next question does not', async () => {
    const history = ask('Look around.');
    node.next({ error: { status: 400, type: 'exceed_context_size_error' } });
    acme.next({ toolCalls }, { text: 'From the provider.' });
    await TURNS.messages(sdks('auto'), history, true);
    expect((await TURNS.messages(sdks('auto'), history, true)).text).toBe('From the provider.');
    node.next({ text: 'From the node.' });
    expect((await TURNS.messages(sdks('auto'), [...history, ...ask('Thanks.')], true)).text).toBe('From the node.');
  });

  test('50 translated streams that their clients leave close 50 calls, and leave nothing in flight', async () => {
    const from = claude.calls.length;
    claude.script = { tokens: 100, hold: 2 };
    const leave = async () => {
      const controller = new AbortController();
      const body = (await gateway.chat('claude/big', 'Hi', { stream: true }, controller)).body!.getReader();
      for (let read = ''; !read.includes('data:'); ) read = Buffer.from((await body.read()).value).toString();
      controller.abort();
    };
    await Promise.all(Array.from({ length: 50 }, leave));
    await Promise.all(claude.calls.slice(from).map((call) => call.closed));
    expect(claude.calls.slice(from).filter((call) => call.aborted)).toHaveLength(50);
    await gateway.idle();
  });

  test('cache reads and writes are each billed once, at their own rate', async () => {
    claude.next({ usage: { input: 10, cacheRead: 5000, cacheWrite: 1000, cacheWriteLong: 2000, output: 100 } });
    const response = await gateway.chat('claude/big', 'Hi', { stream: true, stream_options: { include_usage: true } });
    expect(await response.text()).toMatch(/"prompt_tokens":8010,.*"cached_tokens":5000/);
    expect((await gateway.decision(response)).cost_usd).toBe(0.01252);
  });

  const tools = [{ type: 'function', function: { name: 'ls' } }];
  const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
  test.each([
    ['breaks its schema', { response_format: { type: 'json_schema', json_schema: { name: 'n', schema } } }],
    ['ignores a forced call', { tools, tool_choice: tools[0] }],
  ])('a local answer that %s gives way to the next route, if there is one', async (_fault, fields) => {
    node.script = { text: '{"n":"one"}' };
    expect((await gateway.chat('auto', 'Count.', fields)).headers.get('x-sibyl-route')).toMatch(/^acme\/big/);
    expect(await answerOf(await gateway.chat('small', 'Count.', fields))).toBe('{"n":"one"}');
  });

  test('a model whose /props show no tools or no vision never gets them', async () => {
    const calls = node.calls.length;
    expect((await gateway.chat('auto:plain', 'Hi', { tools })).headers.get('x-sibyl-route')).toMatch(/^acme\/big/);
    const content = [{ type: 'image_url', image_url: { url: `data:image/png;base64,${PNG}` } }];
    const refusal = await errorOf(await gateway.chat('small', '', { messages: [{ role: 'user', content }] }));
    expect(refusal).toMatchObject({ status: 400, message: expect.stringContaining('cannot read images') });
    expect(node.calls).toHaveLength(calls);
  });

  test('a stream that is reset after its finish reason is whole', async () => {
    acme.next({
      chunks: [chunk({ content: 'All of it.' }), chunk({}, 'stop'), ''],
      tokenMs: 20,
      cut: { after: 2, by: 'reset' },
    });
    expect((await TURNS.messages(sdks('acme/big'), ask(), true)).text).toBe('All of it.');
  });

  test("an agent's defaults do not shut out a local model", async () => {
    const call = nextCall(node);
    const defaults = { max_output_tokens: 128_000, tools: [{ type: 'web_search' }], tool_choice: 'auto' };
    const { headers } = await gateway.post('/v1/responses', { model: 'auto', input: 'Hi', ...defaults });
    expect(headers.get('x-sibyl-route')).toMatch(/^local\/small/);
    expect(headers.get('x-sibyl-dropped')).toBe('tools.web_search');
    expect((await call).json.max_tokens).toBeLessThan(4096);
  });
});
