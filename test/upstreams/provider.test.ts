import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from './provider.ts';

const user = { role: 'user', content: 'Hi' };

async function providerWith(options = {}) {
  const provider = await startProvider(options);
  onTestFinished(() => provider.close());
  const send = (fields = {}, signal?) =>
    fetch(`${provider.url}/v1/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ model: 'm', messages: [user], ...fields }),
      signal,
    });
  return { provider, send };
}

const calling = {
  role: 'assistant',
  tool_calls: [{ id: 'c', type: 'function', function: { name: 'f', arguments: '' } }],
};

test.each([
  [{ key: 'k' }, {}, 401, 'API key'],
  [{ models: ['other'] }, {}, 404, 'does not exist'],
  [{ context: 1 }, {}, 400, 'maximum context length'],
  [{ strict: true }, { max_tokens: 5 }, 400, 'max_completion_tokens'],
  [{ strict: true }, { top_k: 5 }, 400, 'Unknown parameter'],
  [{}, { stream_options: { include_usage: true } }, 400, 'stream_options'],
  [{}, { tool_choice: 'auto' }, 400, 'tool_choice'],
  [{}, { messages: [user, calling, user] }, 400, 'No tool message follows'],
  [{}, { messages: [user, { role: 'tool', tool_call_id: 'c', content: '' }] }, 400, 'must answer a preceding call'],
])('with %j it refuses %j', async (options, fields, status, message) => {
  const { provider, send } = await providerWith(options);
  const response = await send(fields);
  expect(response.status).toBe(status);
  expect(((await response.json()) as any).error.message).toContain(message);
  expect(provider.bill.dollars).toBe(0);
});

test('a caller that leaves pays for the prompt and the tokens made so far', async () => {
  const { provider, send } = await providerWith({ script: { tokens: 1000, hold: 200, usage: { input: 3000 } } });
  const caller = new AbortController();
  const response = await send({ stream: true }, caller.signal);
  const call = await provider.arrived(1);
  await Promise.all([call.held, response.body!.getReader().read()]);
  caller.abort();
  await call.closed;
  expect(call).toMatchObject({ aborted: true, usage: { input: 3000, output: 200 } });
  expect(provider.bill.dollars).toBeCloseTo(0.008, 9);
});

test('scripts break one call each', async () => {
  const { provider, send } = await providerWith();
  const text = async () => (await send({ stream: true })).text();
  provider.next(
    { error: { status: 429, headers: { 'retry-after': '7' } } },
    { cut: { after: 1, by: 'end' } },
    { cut: { after: 0, by: 'error' } },
    { cut: { after: 1, by: 'reset' } },
    { cut: { after: 'headers', by: 'reset' } },
    { chunks: ['data: {', '}\n\n'] },
  );
  expect((await send()).headers.get('retry-after')).toBe('7');
  expect(await text()).toMatch(/"content":"Hell"}}]}\n\n$/);
  expect(await text()).toMatch(/"role":"assistant".*\n\ndata: {"error"/);
  await expect(text()).rejects.toThrow();
  await expect(text()).rejects.toThrow();
  expect(await text()).toBe('data: {}\n\n');
  expect(await text()).toMatch(/\[DONE]\n\n$/);
  expect(provider.calls.filter((call) => call.aborted)).toEqual([]);
});

test('the output allowance counts against the token limit', async () => {
  const { provider, send } = await providerWith({ limits: { tokens: 1000, windowMs: 3_600_000 } });
  const first = await send({ max_tokens: 598 });
  expect(first.headers.get('x-ratelimit-remaining-tokens')).toBe('400');
  expect(first.headers.get('x-ratelimit-reset-tokens')).toMatch(/^36m0(\.001)?s$/);
  const second = await send({ max_tokens: 598 });
  expect(second.status).toBe(429);
  expect(Number(second.headers.get('retry-after'))).toBeGreaterThan(600);
  expect(provider.limits.refused).toBe(1);
});

test('long prompts are cached in steps of 128 tokens until they expire', async () => {
  const { provider, send } = await providerWith();
  const ask = (tokens) => send({ messages: [{ role: 'user', content: 'x'.repeat(tokens * 4) }] });
  for (const tokens of [1000, 1000, 1300, 1400]) await ask(tokens);
  provider.ageCache(300_000);
  await ask(1400);
  expect(provider.calls.map((call) => call.usage!.cacheRead)).toEqual([0, 0, 0, 1280, 0]);
});
