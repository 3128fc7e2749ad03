import { describe, expect, it } from 'vitest';
import { ask, HI, PNG } from '../../test/protocol/wire.ts';
import { obstacle } from './obstacle.ts';
import { readRequest } from './request.ts';

function refusal(protocol, fields) {
  try {
    ask(protocol, fields);
  } catch (error: any) {
    return error.problem;
  }
}

const image = (url) => ({ messages: [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }] });

describe('a bad request', () => {
  it.each([
    ['', /it is empty/],
    ['{"model":"a" hunter2}', /not valid JSON at character 13/],
    ['hunter2', /not valid JSON/],
    ['["hunter2"]', /must be a JSON object/],
    [`{"hunter2":${'['.repeat(100_000)}`, /nested too deeply/],
    [`{"hunter2":[${'0,'.repeat(1_000_000)}0]}`, /too many values/],
    ['{"model":"cheap","mod\\u0065l":"hunter2"}', /`model` twice/],
    ['{"model":"a","messages":[{"role":"user","content":"hunter2","content":"hi"}]}', /duplicate key/],
    ['{"model":"a","MAX_TOKENS":9,"x":"hunter2"}', /`max_tokens` must be written in lower case/],
  ])('is refused with its cause and without its text (%#)', (body, cause) => {
    const problem = refusal('chat', body);
    expect(problem).toMatchObject({ status: 400, message: expect.stringMatching(cause) });
    expect(JSON.stringify(problem)).not.toContain('hunter2');
  });

  it.each([
    ['chat', { model: 7 }, 'model'],
    ['chat', { messages: [] }, 'messages'],
    ['chat', { messages: [null] }, 'messages[0]'],
    ['chat', { messages: [...HI, { role: 'user', content: 5 }] }, 'messages[1].content'],
    ['chat', { stream: 'true' }, 'stream'],
    ['chat', { max_tokens: '9' }, 'max_tokens'],
    ['chat', { n: 0 }, 'n'],
    ['chat', { tools: [{ type: 'function', function: {} }] }, 'tools[0].function.name'],
    ['messages', { max_tokens: undefined }, 'max_tokens'],
    ['messages', { messages: [{ role: 'tool', content: 'x' }] }, 'messages[0].role'],
    ['responses', { input: 4 }, 'input'],
    ['responses', { background: true }, 'background'],
    ['responses', { previous_response_id: 'resp_turnout01' }, 'previous_response_id'],
    ['embeddings', { input: [] }, 'input'],
    ['completions', { prompt: undefined }, 'prompt'],
  ])('names the field: %s %j', (protocol, fields, param) => {
    expect(refusal(protocol, fields)).toMatchObject({ status: 400, param });
  });

  it('is refused if it is not UTF-8', () => {
    const body = Buffer.from('{"model":"a","input":"é"}', 'latin1');
    expect(() => readRequest('embeddings', '/v1/embeddings', {}, body)).toThrow(/not UTF-8/);
  });
});

describe('the facts', () => {
  it('count text, calls and tools, a third of a token a byte', () => {
    const tools = [{ type: 'function', function: { name: 'ls' } }];
    const messages = [
      { role: 'user', content: 'héllo' },
      { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'ls', arguments: '{}' } }] },
      { role: 'tool', tool_call_id: 'a', content: 'done' },
    ];
    expect(ask('chat', { messages, tools, max_tokens: 5, max_completion_tokens: 9, n: 2 }).facts).toMatchObject({
      promptTokens: Math.ceil((6 + 4 + 4 + 3 + JSON.stringify(tools).length) / 3),
      maxOutputTokens: 9,
      choices: 2,
      hasTools: true,
      inToolLoop: true,
      pointsElsewhere: false,
    });
  });

  it('bound an inline image by what an image can cost, whatever its bytes', () => {
    const [small, large] = [PNG, 'A'.repeat(4_000_000)].map(
      (data) => ask('chat', image(`data:image/png;base64,${data}`)).facts,
    );
    expect(small).toMatchObject({ hasImages: true, pointsElsewhere: false, maxInputTokens: large!.maxInputTokens });
    expect(small!.maxInputTokens).toBeGreaterThan(48_169);
  });

  it.each([
    ['chat', image('https://example.com/a.png')],
    ['messages', { thread: { type: 'continue', previous_message_id: 'msg_1' } }],
    ['responses', { previous_response_id: 'resp_1' }],
    ['responses', { input: [{ id: 'msg_1' }] }],
  ] as const)('say when input lies elsewhere: %s %j', (protocol, fields) => {
    expect(ask(protocol, fields).facts.pointsElsewhere).toBe(true);
  });

  it('count every billed answer', () => {
    expect(ask('completions', { prompt: ['a', 'b'], n: 2, best_of: 3 }).facts.choices).toBe(6);
    expect(ask('completions', { prompt: [1, 2, 3] }).facts.choices).toBe(1);
    expect(ask('embeddings').facts.choices).toBe(0);
  });

  it('come from a count_tokens body, which has no allowance', () => {
    const body = Buffer.from(JSON.stringify({ model: 'a', messages: HI }));
    const { facts } = readRequest('messages', '/v1/messages/count_tokens?beta=true', {}, body);
    expect(facts).toMatchObject({ choices: 0, promptTokens: 1 });
  });
});

it('keeps version headers and no credential', () => {
  const headers = { authorization: 'Bearer k', 'x-api-key': 'k', 'anthropic-api-key': 'k', 'anthropic-beta': 'b' };
  expect(ask('messages', {}, headers).headers).toEqual({ 'anthropic-beta': 'b' });
});

describe('an obstacle', () => {
  const pdf = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'AAAA' } };
  const search = { type: 'web_search_20250305', name: 'web_search' };

  it.each([
    ['chat', {}, ''],
    ['chat', { n: 2 }, 'anthropic'],
    ['chat', { logprobs: true }, 'anthropic'],
    ['chat', { response_format: { type: 'json_object' } }, 'anthropic'],
    ['chat', image('data:image/svg+xml;base64,AAAA'), 'anthropic'],
    ['messages', { messages: [{ role: 'user', content: [pdf] }] }, 'local'],
    ['messages', { messages: [...HI, { role: 'assistant', content: '{' }] }, 'compatible openai'],
    ['messages', { stop_sequences: [...'abcde'] }, 'compatible openai'],
    ['messages', { tools: [search] }, ''],
    ['messages', { tools: [search], tool_choice: { type: 'tool', name: 'web_search' } }, 'local compatible openai'],
    ['messages', { tools: [{ type: 'bash_20250124', name: 'bash' }] }, 'local compatible openai'],
    ['responses', { tools: [{ type: 'web_search' }], tool_choice: 'auto' }, ''],
    ['responses', { tools: [{ type: 'web_search' }], tool_choice: 'required' }, 'local compatible anthropic'],
    ['responses', { previous_response_id: 'resp_1' }, 'local compatible anthropic'],
    ['embeddings', {}, 'anthropic'],
    ['other', {}, 'compatible openai anthropic'],
  ] as const)('for %s %j stands before: %s', (protocol, fields, blocked) => {
    const { facts } = ask(protocol, fields);
    const kinds = ['local', 'compatible', 'openai', 'anthropic'] as const;
    expect(kinds.filter((kind) => obstacle(facts, { kind })).join(' ')).toBe(blocked);
  });

  it('names its cause, and falls when the upstream speaks the protocol', () => {
    const { facts } = ask('responses', { previous_response_id: 'resp_1' });
    expect(obstacle(facts, { kind: 'compatible' })).toContain('previous_response_id');
    expect(obstacle(facts, { kind: 'compatible', speaks: ['responses'] })).toBeUndefined();
  });
});
