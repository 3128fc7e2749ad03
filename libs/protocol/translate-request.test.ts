import { describe, expect, it } from 'vitest';
import { ask, HI, PNG, send } from '../../test/protocol/wire.ts';

const text = (words) => ({ type: 'text', text: words });
const call = (id, more = {}) => ({ id, type: 'function', function: { name: 'now', arguments: '{}' }, ...more });
const use = (id, more = {}) => ({ type: 'tool_use', id, name: 'now', input: {}, ...more });
const PNG_URL = `data:image/png;base64,${PNG}`;
const PNG_BLOCK = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } };

describe("a schema's key order and digits survive", () => {
  const schema = '{"type":"object","properties":{"why":{},"9":{},"1":{"const":9007199254740993},"answer":{}}}';
  const S = 'SCHEMA';
  const FIELDS = {
    chat: {
      tools: [{ type: 'function', function: { name: 'f', parameters: S } }],
      response_format: { type: 'json_schema', json_schema: { schema: S } },
    },
    messages: {
      tools: [{ name: 'f', input_schema: S }],
      output_config: { format: { type: 'json_schema', schema: S } },
    },
    responses: {
      tools: [{ type: 'function', name: 'f', parameters: S }],
      text: { format: { type: 'json_schema', schema: S } },
    },
  };

  it.each(['chat', 'messages', 'responses'] as const)('from %s to every upstream', (protocol) => {
    const body = JSON.stringify({ ...ask(protocol).json, ...FIELDS[protocol] }).replaceAll(`"${S}"`, schema);
    for (const kind of ['local', 'compatible', 'openai', 'anthropic'] as const) {
      expect(send(protocol, kind, body).text.split(schema)).toHaveLength(3);
    }
  });
});

describe('Chat Completions to Anthropic', () => {
  it('maps the settings and reports the rest', () => {
    const { json, dropped, path, headers } = send('chat', 'anthropic', {
      messages: [
        { role: 'developer', content: 'Be brief.' },
        { role: 'user', content: [{ type: 'image_url', image_url: { url: PNG_URL } }] },
      ],
      tools: [{ type: 'function', function: { name: 'now' } }],
      tool_choice: 'required',
      parallel_tool_calls: false,
      ...{ stop: 'END', reasoning_effort: 'minimal', user: 'u1', seed: 1, temperature: 0.5, 'x\r\ny': 1 },
    });
    expect(json).toEqual({
      model: 'm',
      max_tokens: 16_000,
      system: [text('Be brief.')],
      messages: [{ role: 'user', content: [PNG_BLOCK] }],
      tools: [{ name: 'now', input_schema: { type: 'object', properties: {} } }],
      tool_choice: { type: 'any', disable_parallel_tool_use: true },
      output_config: { effort: 'low' },
      stop_sequences: ['END'],
      metadata: { user_id: 'u1' },
    });
    expect([path, headers['anthropic-version'], dropped]).toEqual([
      '/messages',
      '2023-06-01',
      ['seed', 'temperature', 'unknown'],
    ]);
  });

  it('gives sampling to the models that take it', () => {
    const { json, dropped } = send('chat', 'anthropic', { temperature: 0, top_p: 0.5 }, { model: 'claude-haiku-4-5' });
    expect([json.temperature, dropped]).toEqual([0, ['top_p']]);
  });

  it('drops empty text and unsigned reasoning beside a call, and keeps signed thinking', () => {
    const signed = { type: 'thinking', thinking: 'so', signature: 'Eq' };
    const sent = (more) => {
      const messages = [
        ...HI,
        { role: 'assistant', content: '', reasoning_content: 'hmm', tool_calls: [call('t1')], ...more },
      ];
      return send('chat', 'anthropic', { messages }).json.messages[1].content;
    };
    expect(sent({})).toEqual([use('t1')]);
    expect(sent({ thinking_blocks: [signed] })).toEqual([signed, use('t1')]);
  });

  it('keeps cache markers on a tool, a call and a result, with their lifetime', () => {
    const mark = { cache_control: { type: 'ephemeral', ttl: '1h' } };
    const { json } = send('chat', 'anthropic', {
      tools: [{ type: 'function', function: { name: 'now' }, ...mark }],
      messages: [
        ...HI,
        { role: 'assistant', tool_calls: [call('t1', mark)] },
        { role: 'tool', tool_call_id: 't1', content: 'noon', ...mark },
      ],
    });
    expect([json.tools[0], json.messages[1].content[0], json.messages[2].content[0]]).toMatchObject([mark, mark, mark]);
  });

  it('keeps the last four cache breakpoints', () => {
    const content = [...'abcdef'].map((words) => ({ ...text(words), prompt_cache_breakpoint: { mode: 'explicit' } }));
    const sent = send('chat', 'anthropic', { messages: [{ role: 'user', content }] }).json.messages[0].content;
    expect(sent.filter((block) => block.cache_control).map((block) => block.text)).toEqual([...'cdef']);
  });
});

describe('a system message between a call and its result', () => {
  const input = [
    ...HI,
    { type: 'function_call', call_id: 't1', name: 'now', arguments: '{}' },
    { role: 'developer', content: 'Approved.' },
    { type: 'function_call_output', call_id: 't1', output: 'noon' },
  ];

  it.each([
    ['local', 'm', 'user assistant tool user'],
    ['compatible', 'm', 'user assistant tool system'],
    ['anthropic', 'claude-opus-5', 'user assistant user system'],
    ['anthropic', 'claude-haiku-4-5', 'user assistant user'],
  ] as const)('makes way on %s %s', (kind, model, roles) => {
    const sent = send('responses', kind, { input }, { model });
    expect(sent.json.messages.map((message) => message.role).join(' ')).toBe(roles);
    expect(sent.text).toContain('Approved.');
  });
});

describe('Messages to Chat Completions', () => {
  it("puts a result's image in a user message after all the tool messages", () => {
    const results = [
      { type: 'tool_result', tool_use_id: 'a', content: [PNG_BLOCK] },
      { type: 'tool_result', tool_use_id: 'b', content: 'noon' },
    ];
    const fields = {
      messages: [...HI, { role: 'assistant', content: [use('a'), use('b')] }, { role: 'user', content: results }],
    };
    expect(ask('messages', fields).facts.hasImages).toBe(true);
    expect(send('messages', 'compatible', fields).json.messages.slice(1)).toEqual([
      { role: 'assistant', content: null, tool_calls: [call('a'), call('b')] },
      { role: 'tool', tool_call_id: 'a', content: 'The result is in the next message.' },
      { role: 'tool', tool_call_id: 'b', content: 'noon' },
      { role: 'user', content: [{ type: 'image_url', image_url: { url: PNG_URL } }] },
    ]);
  });

  it('gives each kind of upstream the settings that it takes', () => {
    const fields = { temperature: 1, top_k: 5, thinking: { type: 'adaptive' }, cache_control: { type: 'ephemeral' } };
    const local = send('messages', 'local', fields, {
      sampling: { temperature: 0.6, min_p: 0.1 },
      maxOutputTokens: 40,
    });
    expect(local.json).toEqual({ model: 'm', messages: HI, max_tokens: 40, temperature: 1, top_k: 5, min_p: 0.1 });
    const openai = send('messages', 'openai', fields, { model: 'gpt-5.5' });
    expect(openai.json).toEqual({ model: 'gpt-5.5', messages: HI, max_completion_tokens: 100 });
    expect(openai.dropped).toEqual(['cache_control', 'temperature', 'thinking', 'top_k']);
  });

  it('asks for strict output only where the schema allows it', () => {
    const strictness = (required) => {
      const schema = { type: 'object', properties: { a: {} }, required, additionalProperties: false };
      const { json, dropped } = send('messages', 'openai', {
        output_config: { format: { type: 'json_schema', schema } },
      });
      return [json.response_format.json_schema.strict, dropped];
    };
    expect([strictness(['a']), strictness([])]).toEqual([
      [true, []],
      [undefined, ['strict']],
    ]);
  });

  it('carries a text document, and reports the record of a hosted tool', () => {
    const document = { type: 'document', title: 'Notes', source: { type: 'text', data: 'Buy milk.' } };
    const searched = [{ type: 'server_tool_use', id: 's' }, { type: 'web_search_tool_result' }, text('Found it.')];
    const { json, dropped } = send('messages', 'local', {
      messages: [...HI, { role: 'assistant', content: searched }, { role: 'user', content: [document] }],
    });
    expect(json.messages.map((message) => message.content)).toEqual(['hi', 'Found it.', 'Notes\n\nBuy milk.']);
    expect(dropped).toEqual(['server_tool_use', 'web_search_tool_result']);
  });
});

it('drops and reports a hosted tool that Codex merely offers', () => {
  const fields = {
    tools: [{ type: 'web_search' }],
    tool_choice: 'auto',
    parallel_tool_calls: false,
    reasoning: { summary: 'auto' },
  };
  const { json, dropped } = send('responses', 'local', fields);
  expect([json, dropped]).toEqual([{ model: 'm', messages: HI }, ['reasoning.summary', 'tools.web_search']]);
});
