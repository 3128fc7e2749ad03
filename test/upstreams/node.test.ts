import { expect, onTestFinished, test, vi } from 'vitest';
import { startNode } from './node.ts';

async function nodeWith(options) {
  const node = await startNode(options);
  onTestFinished(() => node.close());
  const send = (model, content: unknown = 'Hi', fields = {}, signal?) =>
    fetch(`${node.url}/v1/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ model, messages: [{ role: 'user', content }], ...fields }),
      signal,
    });
  const ask = async (...args: Parameters<typeof send>): Promise<any> => (await send(...args)).json();
  return { node, send, ask };
}

test('a request for another model waits while newer ones for the loaded model pass it', async () => {
  const { node, ask } = await nodeWith({ models: ['a', 'b'] });
  node.next({ hold: 'headers' });
  const first = ask('a');
  await (await node.arrived(1)).held;
  const other = ask('b');
  await node.arrived(2);
  await ask('a');
  expect(node.loaded).toEqual(['a']);
  node.release();
  await Promise.all([first, other]);
  expect(node.counters.loadOrder).toEqual(['a', 'b']);
});

test('the eleventh request for a model is refused, and only four run', async () => {
  const { node, send } = await nodeWith({ script: { hold: 'headers' }, preload: ['small'] });
  const admitted = Array.from({ length: 10 }, () => send('small'));
  await node.arrived(10);
  const refused = await send('small');
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect(await refused.json()).toMatchObject({ src: 'llama-swap', error: { code: 'concurrency_limit' } });
  node.release();
  await Promise.all(admitted);
  expect(node.counters).toMatchObject({ refused: 1, answered: 10, peakBusySlots: 4, busySlots: 0 });
});

test('groups decide what a load evicts', async () => {
  const groups = [
    { members: ['a', 'b'], swap: false },
    { members: ['side'], exclusive: false, persistent: true },
  ];
  const { node, ask } = await nodeWith({ models: ['a', 'b', 'c', 'side'], groups });
  for (const model of ['a', 'b', 'side']) await ask(model);
  expect(node.loaded).toEqual(['a', 'b', 'side']);
  await ask('c');
  expect(node.loaded).toEqual(['side', 'c']);
});

test('an idle model expires, and a broken one fails its callers', async () => {
  const { node, send, ask } = await nodeWith({ models: { a: { ttlMs: 5 }, b: { broken: true } } });
  await ask('a');
  await vi.waitFor(() => expect(node.loaded).toEqual([]));
  expect((await send('b')).status).toBe(500);
});

test('the prefix cache evicts old tails first, and a swap empties it', async () => {
  const { ask } = await nodeWith({ models: ['a', 'b'], cacheBlocks: 15 });
  const cached = async (letter) => (await ask('a', letter.repeat(640))).usage.prompt_tokens_details.cached_tokens;
  expect([await cached('x'), await cached('x'), await cached('y'), await cached('x')]).toEqual([0, 160, 0, 80]);
  await ask('b');
  expect(await cached('x')).toBe(0);
});

test('requests that overflow a shared pool together all die', async () => {
  const { node, send, ask } = await nodeWith({ context: 100 });
  node.next({ hold: 1 });
  const running = await send('small', 'x'.repeat(240), { stream: true });
  await (await node.arrived(1)).held;
  expect((await ask('small', 'y'.repeat(240))).error).toMatchObject({ code: 500 });
  expect(await running.text()).toContain('Context size has been exceeded');
  expect(node.counters.killed).toBe(2);
});

test('it fails as llama-server does', async () => {
  const { ask } = await nodeWith({ context: 100, tools: false });
  const image = [{ type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } }];
  const tools = [{ type: 'function', function: { name: 'now' } }];
  expect((await ask('small', 'x'.repeat(400))).error).toMatchObject({ type: 'exceed_context_size_error', n_ctx: 100 });
  expect((await ask('small', image)).error.code).toBe(500);
  expect((await ask('small', 'Hi', { tools, tool_choice: 'required' })).choices[0].finish_reason).toBe('stop');
  expect((await ask('small', 'x'.repeat(388))).choices[0].finish_reason).toBe('length');
});

test.each([
  [true, 0],
  [false, 1],
])('right after its caller leaves, a call with stream: %s holds %i slots', async (stream, slots) => {
  const { node, send } = await nodeWith({ script: { hold: 1 } });
  const caller = new AbortController();
  const sent = send('small', 'Hi', { stream }, caller.signal).catch(() => undefined);
  const call = await node.arrived(1);
  await call.held;
  caller.abort();
  await Promise.all([sent, call.closed]);
  expect(node.counters.busySlots).toBe(slots);
  await vi.waitFor(() => expect(node.counters.busySlots).toBe(0), 10_000);
});

test('a hung node passes its health check', async () => {
  const { node, ask } = await nodeWith({ kind: 'llama-server' });
  node.hang();
  const answer = ask('any');
  await node.arrived(1);
  expect((await fetch(`${node.url}/health`)).status).toBe(200);
  expect(node.counters).toMatchObject({ busySlots: 1, answered: 0 });
  node.resume();
  expect((await answer).choices[0].message.content).toBe('Hello from small.');
});
