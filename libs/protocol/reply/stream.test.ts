import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { chunk, completion, event, events, receive, send } from '../../../test/protocol/wire.ts';

const STREAM = { stream: true };
const OPENING = chunk({ role: 'assistant', content: '' });
const FINISH = chunk({}, 'stop');
const USAGE =
  'data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}\n\n';
const DONE = 'data: [DONE]\n\n';

const start = (usage = {}) =>
  event('message_start', { message: { model: 'm', usage: { input_tokens: 10, output_tokens: 1, ...usage } } });
const block = (index, content, ...deltas) =>
  event('content_block_start', { index, content_block: content }) +
  deltas.map((delta) => event('content_block_delta', { index, delta })).join('') +
  event('content_block_stop', { index });
const said = (text) => block(0, { type: 'text', text: '' }, { type: 'text_delta', text });
const stop = (reason, usage = {}) =>
  event('message_delta', { delta: { stop_reason: reason }, usage: { output_tokens: 100, ...usage } }) +
  event('message_stop');

describe('a relayed stream', () => {
  it('reaches the client byte for byte, however it is split and whichever line ending it has', () => {
    const words = fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('"finish_reason":"stop"')));
    const property = fc.property(words, fc.array(fc.nat()), fc.constantFrom('\n', '\r\n'), (pieces, cuts, ending) => {
      const frames = [': ping\n\n', OPENING, ...pieces.map((content) => chunk({ content })), FINISH, USAGE, DONE];
      const bytes = Buffer.from(frames.join('').replaceAll('\n', ending));
      const at = [0, ...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b)];
      const exchange = send('chat', 'local', { ...STREAM, stream_options: { include_usage: true } });
      const reply = receive(
        exchange,
        at.map((from, n) => bytes.subarray(from, at[n + 1])),
      );
      expect(reply).toMatchObject({
        text: bytes.toString(),
        failure: undefined,
        usage: { input: 5, cacheRead: 4, output: 2 },
      });
    });
    fc.assert(property, { seed: 10, numRuns: 300 });
  });

  it('is billed from a usage chunk that the client did not ask for and does not see', () => {
    const exchange = send('chat', 'compatible', STREAM);
    expect(exchange.json.stream_options).toEqual({ include_usage: true });
    const reply = receive(exchange, [chunk({ content: 'a' }), FINISH + USAGE + DONE]);
    expect(reply).toMatchObject({
      text: chunk({ content: 'a' }) + FINISH + DONE,
      usage: { output: 2, estimated: false },
    });
  });

  it('is estimated from what was produced when the client leaves', () => {
    const reader = send('chat', 'compatible', {
      ...STREAM,
      messages: [{ role: 'user', content: 'abc'.repeat(3000) }],
    }).read(200, {});
    for (let n = 0; n < 200; n++) reader.push(Buffer.from(chunk({ content: 'tok' })));
    expect(reader.usage()).toMatchObject({ input: 3001, output: 200, estimated: true });
  });

  it('fails on an event that never ends', () => {
    const reply = receive(send('chat', 'local', STREAM), Array(40).fill(Buffer.alloc(2 ** 20, 'a')));
    expect(reply.failure?.problem.code).toBe('upstream_reply_too_large');
  });

  it('is not whole until every choice is', () => {
    expect(
      receive(send('chat', 'local', { ...STREAM, n: 2 }), [chunk({ content: 'a' }), FINISH]).failure,
    ).toBeDefined();
  });
});

describe.each(['chat', 'messages', 'responses'] as const)('for a %s client', (protocol) => {
  it.each(['', DONE, 'data: {"choices":[{"delta":{"cont'])(
    'a stream without a finish is a failure (then %j)',
    (last) => {
      const reply = receive(send(protocol, 'local', STREAM), [OPENING, chunk({ content: 'The total is' }), last]);
      expect(reply.failure).toMatchObject({ kind: 'unavailable', problem: { code: 'upstream_incomplete' } });
      expect(reply.text).not.toMatch(/DONE|message_stop|response\.completed/);
    },
  );

  it('a finish without [DONE] is a success', () => {
    const reply = receive(send(protocol, 'local', STREAM), [OPENING, chunk({ content: '42' }), FINISH.trim()]);
    expect(reply).toMatchObject({
      failure: undefined,
      text: expect.stringMatching(/DONE|message_stop|response\.completed/),
    });
  });

  it('an error after the opening events shows nothing and costs nothing', () => {
    const opening =
      start() + event('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }) + event('ping');
    const overloaded = event('error', { error: { type: 'overloaded_error', message: 'Overloaded' } });
    const reply = receive(send(protocol, 'anthropic', STREAM), [opening, overloaded]);
    expect(reply).toMatchObject({
      text: '',
      usage: undefined,
      failure: { kind: 'unavailable', problem: { status: 529 } },
    });
  });

  it('a whole reply to a request for a stream becomes a stream', () => {
    const reply = receive(send(protocol, 'local', STREAM), [completion({ content: 'Hello.' })], 200, {
      'content-type': 'application/json',
    });
    expect(reply.contentType).toBe('text/event-stream');
    expect(JSON.stringify(events(reply.text))).toContain('Hello.');
  });
});

describe("Anthropic's stream for a Chat Completions client", () => {
  it('numbers parallel calls from 0, and gives a call without arguments {}', () => {
    const ls = block(1, { type: 'tool_use', id: 'a', name: 'ls', input: {} }, { partial_json: '{"d":"a"}' });
    const now = block(2, { type: 'tool_use', id: 'b', name: 'now', input: {} });
    const chunks = events(
      receive(send('chat', 'anthropic', STREAM), [start(), said('On it.'), ls, now, stop('tool_use')]).text,
    );
    expect(chunks.flatMap(({ choices }) => choices[0].delta.tool_calls ?? [])).toEqual([
      { index: 0, id: 'a', type: 'function', function: { name: 'ls', arguments: '' } },
      { index: 0, function: { arguments: '{"d":"a"}' } },
      { index: 1, id: 'b', type: 'function', function: { name: 'now', arguments: '' } },
      { index: 1, function: { arguments: '{}' } },
    ]);
    expect(chunks.at(-1).choices[0].finish_reason).toBe('tool_calls');
  });

  it('counts each cache write once, by its lifetime', () => {
    const totals = { input_tokens: 10, cache_read_input_tokens: 5000, cache_creation_input_tokens: 3000 };
    const split = { cache_creation: { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 2000 } };
    const exchange = send('chat', 'anthropic', { ...STREAM, stream_options: { include_usage: true } });
    const { text, usage } = receive(exchange, [start({ ...totals, ...split }), said('a'), stop('end_turn', totals)]);
    expect(usage).toEqual({
      input: 10,
      cacheRead: 5000,
      cacheWrite: 1000,
      cacheWriteLong: 2000,
      output: 100,
      estimated: false,
    });
    expect(events(text).at(-1).usage).toMatchObject({
      prompt_tokens: 8010,
      prompt_tokens_details: { cached_tokens: 5000 },
    });
  });

  it('fails when Anthropic says to discard the answer', () => {
    const reply = receive(send('chat', 'anthropic', STREAM), [start(), said('{'), stop('schema_enforcement_failed')]);
    expect(reply.failure?.problem.code).toBe('schema_violation');
  });
});

describe('tool calls in a Chat Completions stream', () => {
  const part = (index, text, id?, name?) => chunk({ tool_calls: [{ index, id, function: { name, arguments: text } }] });
  const output = (chunks, fields = {}) =>
    events(receive(send('responses', 'local', { ...STREAM, ...fields }), [...chunks, FINISH]).text).at(-1).response
      .output;

  it.each([
    ['interleaved', [part(0, '{"d":', 'a', 'ls'), part(1, '{"e":', 'b', 'now'), part(0, '1}'), part(1, '2}')]],
    ['all numbered 0', [part(0, '{"d":1}', 'a', 'ls'), part(0, '{"e":2}', 'b', 'now')]],
    [
      'parted by white space',
      [part(0, '{"d":', 'a', 'ls'), chunk({ content: '\n' }), part(0, '1}'), part(1, '{"e":2}', 'b', 'now')],
    ],
  ])('stay apart when %s', (_name, chunks) => {
    expect(output(chunks)).toMatchObject([
      { call_id: 'a', name: 'ls', arguments: '{"d":1}' },
      { call_id: 'b', name: 'now', arguments: '{"e":2}' },
    ]);
  });

  it('come back as the freeform, namespaced and long-named tools that the client declared', () => {
    const long = 'x'.repeat(90);
    const tools = [
      { type: 'custom', name: 'patch' },
      { type: 'namespace', name: 'fs', tools: [{ type: 'function', name: 'ls' }] },
      { type: 'function', name: long },
    ];
    const names = send('responses', 'local', { tools }).json.tools.map((tool) => tool.function.name);
    expect(names.join(' ')).toMatch(/^patch fs__ls \w{64}$/);
    expect(
      output(
        names.map((name, n) => part(n, '{"input":"*** Begin"}', `c${n}`, name)),
        { tools },
      ),
    ).toMatchObject([
      { type: 'custom_tool_call', name: 'patch', input: '*** Begin' },
      { type: 'function_call', name: 'ls', namespace: 'fs' },
      { type: 'function_call', name: long },
    ]);
  });
});

it('puts an unstreamed answer together from a stream, and shows when it has begun', () => {
  const exchange = send('chat', 'local', {}, { assemble: true });
  expect(exchange.json.stream).toBe(true);
  const reader = exchange.read(200, { 'content-type': 'text/event-stream' });
  expect([reader.push(Buffer.from(OPENING)), reader.answering]).toEqual([undefined, false]);
  expect([reader.push(Buffer.from(chunk({ content: 'Hé' }))), reader.answering]).toEqual([undefined, true]);
  reader.push(
    Buffer.from(
      chunk({ content: 'llo' }) + FINISH + USAGE.replace('"usage"', '"timings":{"cache_n":4},"usage"') + DONE,
    ),
  );
  expect(JSON.parse(String(reader.end()))).toMatchObject({
    object: 'chat.completion',
    choices: [{ index: 0, message: { role: 'assistant', content: 'Héllo' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 9 },
    timings: { cache_n: 4 },
  });
});

it('assembles a stream that nobody asked for', () => {
  const headers = { 'content-type': 'text/event-stream' };
  const { text } = receive(send('chat', 'compatible'), [chunk({ content: 'Hi' }), FINISH, DONE], 200, headers);
  expect(JSON.parse(text).choices[0].message.content).toBe('Hi');
});

it.each([
  ['chat', 'local', chunk({ content: 'a' }), FINISH],
  ['other', 'local', chunk({ content: 'a' }), DONE],
  ['messages', 'anthropic', start() + said('a'), stop('end_turn')],
  ['responses', 'openai', event('response.created'), event('response.completed', { response: {} })],
] as const)('knows that a %s stream is over before its connection is', (protocol, kind, body, last) => {
  const reader = send(protocol, kind, STREAM).read(200, {});
  const finishedAfter = (text) => {
    reader.push(Buffer.from(text));
    return reader.finished;
  };
  expect([finishedAfter(body), finishedAfter(last)]).toEqual([false, true]);
});

it('keeps whole calls apart that come with neither an index nor an id', () => {
  const call = (d) => chunk({ tool_calls: [{ id: '', function: { name: 'ls', arguments: `{"d":"${d}"}` } }] });
  const headers = { 'content-type': 'text/event-stream' };
  const { text } = receive(send('messages', 'compatible'), [call('a'), call('b'), FINISH, DONE], 200, headers);
  expect(JSON.parse(text).content.map((block) => block.input)).toEqual([{ d: 'a' }, { d: 'b' }]);
});

it('streams a legacy completion that came whole', () => {
  const reply = { object: 'text_completion', choices: [{ index: 0, text: 'Hi', finish_reason: 'stop' }] };
  const headers = { 'content-type': 'application/json' };
  const got = receive(send('completions', 'local', STREAM), [JSON.stringify(reply, null, 2)], 200, headers);
  expect([got.contentType, events(got.text)]).toEqual(['text/event-stream', [reply]]);
});

it('has llama-server report on a long prompt, and keeps the reports from a client that did not ask', () => {
  const long = { ...STREAM, messages: [{ role: 'user', content: 'word '.repeat(1000) }] };
  const asks = (protocol, fields) => send(protocol, 'local', fields, { assemble: true }).json.return_progress;
  expect([asks('chat', long), asks('messages', long), asks('chat', STREAM)]).toEqual([true, true, undefined]);

  const report = OPENING.replace('{', '{"prompt_progress":{"processed":5},');
  const answer = OPENING + chunk({ content: 'Hi' }) + FINISH + DONE;
  const got = (fields) => receive(send('chat', 'local', fields, { assemble: true }), [report + answer]).text;
  expect([got(long), got({ ...long, return_progress: true })]).toEqual([answer, report + answer]);
});
