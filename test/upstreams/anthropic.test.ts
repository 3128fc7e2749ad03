import { expect, onTestFinished, test } from 'vitest';
import { startAnthropic } from './anthropic.ts';

const user = (...content) => ({ role: 'user', content });
const assistant = (...content) => ({ role: 'assistant', content });
const text = (words, ttl?) => ({ type: 'text', text: words, cache_control: ttl && { type: 'ephemeral', ttl } });
const use = (id) => ({ type: 'tool_use', id, name: 'now', input: {} });
const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: 'noon' });
const hi = user(text('Hi'));

async function anthropicWith(options = {}) {
  const upstream = await startAnthropic(options);
  onTestFinished(() => upstream.close());
  const ask = async (fields = {}, headers: object = { 'anthropic-version': '2026-10-21' }): Promise<any> => {
    const body = JSON.stringify({ model: 'm', max_tokens: 100, messages: [hi], ...fields });
    return (await fetch(`${upstream.url}/v1/messages`, { method: 'POST', headers: { ...headers }, body })).json();
  };
  return { upstream, ask };
}

test.each([
  ['max_tokens: Field required', { max_tokens: undefined }],
  ['temperature: not supported', { temperature: 1 }],
  ['seed: Extra inputs', { seed: 1 }],
  ['non-whitespace text', { messages: [hi, assistant(text(''), use('a')), user(result('a'))] }],
  ['must match pattern', { messages: [hi, assistant(use('fs.read:1')), user(result('fs.read:1'))] }],
  ['without tool_result', { messages: [hi, assistant(use('a')), user(text('Well?'), result('a'))] }],
  ['unexpected tool_use_id', { messages: [user(result('a'))] }],
  ['Invalid `signature`', { messages: [hi, assistant({ type: 'thinking', thinking: 'hmm', signature: '' }), hi] }],
  ['maximum of 4', { system: Array(5).fill(text('a', '5m')) }],
  ['must not come after', { system: [text('a', '5m'), text('b', '1h')] }],
])('refuses with "%s"', async (message, fields) => {
  const { ask } = await anthropicWith();
  expect((await ask(fields)).error).toEqual({
    type: 'invalid_request_error',
    message: expect.stringContaining(message),
  });
});

test('the old version takes its own key header, and sampling fields', async () => {
  const { ask } = await anthropicWith({ key: 'k' });
  const old = { 'anthropic-version': '2023-06-01' };
  expect((await ask({ temperature: 1 }, { ...old, 'x-api-key': 'k' })).stop_reason).toBe('end_turn');
  expect((await ask({}, { ...old, 'x-api-key': 'wrong' })).error.type).toBe('authentication_error');
  expect((await ask({}, { 'x-api-key': 'k' })).error.message).toContain('anthropic-version');
});

test('a marked prefix is readable once its writer starts to answer, and until it expires', async () => {
  const { upstream, ask } = await anthropicWith();
  const marked = { system: [text('x'.repeat(8000), '5m')] };
  upstream.next({ hold: 'headers' });
  const writer = ask(marked);
  await (await upstream.arrived(1)).held;
  await ask(marked);
  upstream.release();
  await writer;
  for (const ms of [200_000, 200_000, 300_000]) {
    upstream.ageCache(ms);
    await ask(marked);
  }
  expect(upstream.calls.map((call) => call.usage!.cacheRead)).toEqual([0, 0, 2000, 2000, 0]);
  expect(upstream.bill.cacheWrites).toBe(3);
});

test('a marker finds an earlier entry, and short or unmarked prompts are not cached', async () => {
  const { upstream, ask } = await anthropicWith();
  const long = 'x'.repeat(8000);
  await ask({ system: [text('short', '5m')] });
  await ask({ system: long });
  await ask({ system: [text(long, '1h')] });
  await ask({ system: [text(long), text('y'.repeat(400), '5m')] });
  expect(upstream.calls.map((call) => call.usage)).toMatchObject([
    { input: 4, cacheWrite: 0 },
    { input: 2002, cacheWrite: 0 },
    { input: 2, cacheWriteLong: 2000 },
    { input: 2, cacheRead: 2000, cacheWrite: 100 },
  ]);
});

test('each kind of token is billed at its own price', async () => {
  const usage = { input: 10, cacheRead: 5000, cacheWrite: 1000, cacheWriteLong: 2000, output: 100 };
  const { upstream, ask } = await anthropicWith({ script: { usage } });
  expect((await ask()).usage).toMatchObject({ input_tokens: 10, cache_creation_input_tokens: 3000 });
  expect(upstream.bill.dollars).toBeCloseTo(0.01252, 9);
});
