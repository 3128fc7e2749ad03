import { describe, expect, test } from 'vitest';
import { LAYOUTS } from '../support/gateway.ts';
import { until } from '../support/until.ts';
import { answerOf, errorOf, nextCall, useGateway } from '../support/use-gateway.ts';

const profiles = {
  profiles: {
    auto: { local_model: 'small', fallback: ['acme/big'], local_wait_seconds: 1 },
    absent: { local_model: 'nowhere', fallback: ['acme/big'], local_wait_seconds: 1 },
    flaky: { local_model: 'small', rules: [{ name: 'cloud', route: 'acme/flaky' }], fallback: ['local'] },
  },
};
const env = { TURNOUT_KEEP_ALIVE_SECONDS: '0.4' };
const NOW = { 'retry-after-ms': '1' };

describe.each(LAYOUTS)('%s', (layout) => {
  const scene = useGateway({ layout, profiles, env, acme: { timeout_seconds: 2 } });

  async function streamed(model: string) {
    let text = '';
    const stream = await scene.gateway
      .openai()
      .chat.completions.create({ model, stream: true, messages: [{ role: 'user', content: 'Hi' }] });
    try {
      for await (const chunk of stream) text += chunk.choices[0]?.delta.content ?? '';
      return { text };
    } catch (error) {
      return { text, error: (error as Error).message };
    }
  }

  test.each([
    ['a server error', { error: { status: 503 } }],
    ['a reset', { cut: { after: 'headers', by: 'reset' } }],
    ['an error after the opening event', { cut: { after: 0, by: 'error' } }],
    ['an end before any content', { cut: { after: 0, by: 'end' } }],
    ['a context overflow', { error: { status: 400, type: 'exceed_context_size_error' } }],
  ] as const)('%s falls back', async (_name, script) => {
    scene.node.next(script);
    expect(await streamed('auto')).toEqual({ text: 'Hello from big.' });
    expect(await streamed('auto')).toEqual({ text: 'Hello from small.' });
  });

  test("a bad request comes back with the upstream's own words, and goes nowhere else", async () => {
    const calls = scene.provider.calls.length;
    scene.node.next({ error: { status: 400, message: 'top_k is out of range' } });
    expect(await errorOf(await scene.gateway.chat('auto'))).toMatchObject({
      status: 400,
      message: 'top_k is out of range',
    });
    expect(scene.provider.calls).toHaveLength(calls);
  });

  test.each(['end', 'reset'] as const)(
    'a stream that breaks by %s after content is an error, never a second answer',
    async (by) => {
      const calls = scene.provider.calls.length;
      scene.node.next({ text: 'The total is 42', tokenMs: 20, cut: { after: 3, by } });
      const { text, error } = await streamed('auto');
      expect(text).toMatch(/^The /);
      expect(error).toBeDefined();
      expect(scene.provider.calls).toHaveLength(calls);
    },
  );

  test('a stream with a finish reason and no [DONE] is whole', async () => {
    scene.node.next({ omitDone: true });
    expect(await streamed('auto')).toEqual({ text: 'Hello from small.' });
  });

  test('a local stream that does not start in time falls back, behind keep-alives that the SDK accepts', async () => {
    const call = nextCall(scene.node.next({ hold: 'headers' }));
    expect(await streamed('auto')).toEqual({ text: 'Hello from big.' });
    await (await call).closed;
    expect((await call).aborted).toBe(true);
  });

  test('a slow local answer that has started is not abandoned', async () => {
    scene.node.script = { text: 'Slow but sure', tokenMs: 400 };
    const [stream, whole] = await Promise.all([streamed('auto'), scene.gateway.chat('auto').then(answerOf)]);
    expect([stream.text, whole]).toEqual(['Slow but sure', 'Slow but sure']);
  });

  test('a model that no node serves falls back', async () => {
    expect(await answerOf(await scene.gateway.chat('auto:absent'))).toBe('Hello from big.');
  });

  test('silence ends a call only at the configured timeout, and fails only that request', async () => {
    const { gateway, provider } = scene;
    provider.script = ({ json }) =>
      ({ late: { delayMs: 1000 }, pause: { text: 'Two bits', tokenMs: 1000 }, Hi: { hold: 1 } })[
        json.messages[0].content as string
      ];
    const [late, pause, stuck] = await Promise.all([
      gateway.chat('acme/big', 'late').then(answerOf),
      gateway.chat('acme/big', 'pause', { stream: true }).then((response) => response.text()),
      streamed('acme/big'),
    ]);
    expect(late).toBe('Hello from big.');
    expect(pause).toContain('[DONE]');
    expect(stuck.error).toContain('silent');
  });

  test("a provider's server error gets one more try", async () => {
    scene.provider.next({ error: { status: 500, headers: NOW } });
    const { attempts } = await scene.gateway.decision(await scene.gateway.chat('acme/big'));
    expect(attempts!.map(({ result }) => result)).toEqual(['unavailable', 'answered']);
  });

  test('after Retry-After nothing goes to that route until the time is up, while others keep working', async () => {
    const { gateway, provider } = scene;
    const first = provider.calls.length;
    provider.next({ error: { status: 429, headers: { 'retry-after': '1' } } });
    const limited = gateway.chat('acme/big');
    await until('the fleet knows', () => gateway.metric('attempts_total', { result: 'rate_limited' }));
    const queued = Array.from({ length: 20 }, () => gateway.chat('acme/big'));

    expect((await gateway.chat('small')).status).toBe(200);
    expect(new Set((await Promise.all([limited, ...queued])).map(({ status }) => status))).toEqual(new Set([200]));
    const [refused, next] = provider.calls.slice(first);
    expect(next!.arrivedAtMs - refused!.arrivedAtMs).toBeGreaterThanOrEqual(990);
  });

  test('a long Retry-After is passed to the caller, who is then refused without a call', async () => {
    const { gateway, provider } = scene;
    provider.next({ error: { status: 429, headers: { 'retry-after': '60' } } });
    expect((await gateway.chat('acme/limited')).headers.get('retry-after')).toBe('60');
    const calls = provider.calls.length;
    const again = await gateway.chat('acme/limited');
    expect([again.status, Number(again.headers.get('retry-after')) > 50, provider.calls.length]).toEqual([
      429,
      true,
      calls,
    ]);
  });

  test('a route that keeps failing is skipped until a probe succeeds, and bad requests do not count', async () => {
    const { gateway, provider } = scene;
    provider.script = { error: { status: 400 } };
    for (let n = 0; n < 6; n++) expect((await gateway.chat('auto:flaky')).status).toBe(400);

    provider.script = { error: { status: 500, headers: NOW } };
    for (let n = 0; n < 3; n++) expect(await answerOf(await gateway.chat('auto:flaky'))).toBe('Hello from small.');
    provider.script = {};
    const calls = provider.calls.length;
    expect(await answerOf(await gateway.chat('auto:flaky'))).toBe('Hello from small.');
    expect(provider.calls).toHaveLength(calls);

    await until(
      'a probe gets through',
      async () => (await answerOf(await gateway.chat('auto:flaky'))) === 'Hello from flaky.',
    );
    expect(await answerOf(await gateway.chat('auto:flaky'))).toBe('Hello from flaky.');
  });

  test('a caller that leaves cancels its request, running or waiting', async () => {
    const { gateway, node } = scene;
    node.script = { hold: 'headers' };
    const first = node.calls.length;
    const leaving = new AbortController();
    const requests = Array.from({ length: 12 }, () =>
      gateway.chat('small', 'Hi', {}, { signal: leaving.signal }).catch(() => 'left'),
    );
    await node.arrived(first + 4);
    await until('the others wait', async () => (await gateway.metric('lane_waiting_requests')) === 8);
    leaving.abort();

    await Promise.all([...requests, ...node.calls.slice(first).map((call) => call.closed)]);
    await gateway.idle();
    await until('the node is free', () => node.inFlight === 0);
  });

  test('a client that does not read holds the upstream back', async () => {
    const { gateway, provider } = scene;
    const piece = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'x'.repeat(65_000) } }] })}\n\n`;
    const finish = 'data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n';
    const call = nextCall(provider.next({ chunks: [...Array(1000).fill(piece), finish] }));
    const response = await gateway.chat('acme/big', 'Hi', { stream: true });
    let last = -1;
    let still = 0;
    await until('the upstream stalls', async () => {
      const { sentBytes } = await call;
      still = sentBytes === last ? still + 1 : 0;
      last = sentBytes;
      return still > 10;
    });

    expect(last).toBeLessThan(32 * 2 ** 20);
    expect((await response.arrayBuffer()).byteLength).toBeGreaterThan(65_000_000);
  });
});
