import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ask, HI, send } from '../../test/protocol/wire.ts';
import { openExchange } from './exchange.ts';

describe('a request in the protocol of its upstream', () => {
  it('keeps its key order, digits, spacing and unknown fields', () => {
    const rest = `"seed": 9007199254740993,\n "9":1.0, "1":{"model":"x"}, "messages":${JSON.stringify(HI)} }\n`;
    expect(send('chat', 'local', `\ufeff{ "model" : "auto" , ${rest}`).text).toBe(`{ "model" : "m" , ${rest}`);
  });

  it('changes in nothing but its model, whatever else it holds', () => {
    const property = fc.property(fc.jsonValue(), fc.string(), fc.nat(2), (extra, words, indent) => {
      const body = (model) => JSON.stringify({ [`x${words}`]: extra, model, input: words }, null, indent);
      expect(send('embeddings', 'local', body('auto')).text).toBe(body('m'));
    });
    fc.assert(property, { seed: 8, numRuns: 300 });
  });

  it.each([
    ['local', 'm', {}, { max_tokens: 50 }],
    ['local', 'm', { max_tokens: -1 }, { max_tokens: 50 }],
    ['local', 'm', { max_tokens: 20, n_predict: 900 }, { max_tokens: 20, n_predict: 20 }],
    ['compatible', 'm', { max_tokens: 900, max_completion_tokens: 900 }, { max_tokens: 50, max_completion_tokens: 50 }],
    ['openai', 'gpt-4o', {}, { max_completion_tokens: 50 }],
    ['openai', 'gpt-5.5', { max_tokens: 20 }, { max_completion_tokens: 20 }],
  ] as const)('is held under the ceiling: %s %s %j', (kind, model, fields, limits) => {
    expect(send('chat', kind, fields, { model, maxOutputTokens: 50 }).json).toEqual({ model, messages: HI, ...limits });
  });

  it('gets only the sampling fields that it lacks', () => {
    const { json } = send('chat', 'local', { temperature: 0 }, { sampling: { temperature: 0.6, top_k: 20 } });
    expect(json).toMatchObject({ temperature: 0, top_k: 20 });
  });

  it('cannot name fallback models of its own', () => {
    const { json, dropped } = send('chat', 'compatible', { models: ['dear'] });
    expect([json.models, dropped]).toEqual([undefined, ['models']]);
  });

  it("carries the client's version and beta headers to Anthropic only", () => {
    const headers = { 'anthropic-version': '2026-10-21', 'anthropic-beta': 'a,b' };
    const to = (kind) => openExchange(ask('messages', {}, headers), { dialect: { kind }, model: 'm' }).headers;
    expect(to('anthropic')).toMatchObject(headers);
    expect(to('local')).toEqual({ 'content-type': 'application/json' });
  });
});

describe('a history on its way to Anthropic', () => {
  const use = (id) => ({ type: 'tool_use', id, name: 'now', input: {} });
  const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: id });
  const loop = (content, ...ids) => [...HI, { role: 'assistant', content }, { role: 'user', content: ids.map(result) }];
  const repaired = (messages) => send('messages', 'anthropic', { messages }).json.messages;

  it('gets tool ids that are valid, distinct, matched and the same on every turn', () => {
    const ids = ['fs.read:1', 'fs:read.1'];
    const history = loop(ids.map(use), ...ids);
    const [, calls, results] = repaired(history);
    const sent = calls.content.map((block) => block.id);
    expect(sent.join(' ')).toMatch(/^([\w-]+) (?!\1$)[\w-]+$/);
    expect(results.content.map((block) => block.tool_use_id)).toEqual(sent);
    const longer = repaired([...history, ...history]);
    expect(longer.slice(0, 3)).toEqual(repaired(history));
    expect(sent).not.toContain(longer[4].content[0].id);
  });

  it('loses empty text and gains no filler', () => {
    expect(repaired(loop([{ type: 'text', text: '' }, use('t1')], 't1'))[1].content).toEqual([use('t1')]);
  });

  it('loses unsigned thinking, and keeps signed and redacted blocks', () => {
    const kept = [
      { type: 'thinking', thinking: 'so', signature: 'Eq' },
      { type: 'redacted_thinking', data: 'x' },
      use('t1'),
    ];
    const unsigned = { type: 'thinking', thinking: 'hmm', signature: '' };
    expect(repaired(loop([unsigned, ...kept], 't1'))[1].content).toEqual(kept);
  });

  it('keeps the digits of what is not mended', () => {
    const body = JSON.stringify({ model: 'a', max_tokens: 9, messages: loop([use('a.b')], 'a.b') });
    const input = '{"z": 9007199254740993, "1": 1.0}';
    expect(send('messages', 'anthropic', body.replace('{}', input)).text).toContain(input);
  });

  it('goes without a thinking budget when its tool loop began elsewhere', () => {
    const thinking = { type: 'enabled', budget_tokens: 2000 };
    const fields = { thinking, max_tokens: 4000, context_management: { edits: [{ type: 'clear_thinking_20251015' }] } };
    const { json, dropped } = send('messages', 'anthropic', { ...fields, messages: loop([use('t1')], 't1') });
    expect([json.thinking, json.context_management, dropped]).toEqual([undefined, { edits: [] }, ['thinking']]);
    expect(send('messages', 'anthropic', fields).json).toMatchObject(fields);
  });

  it.each([
    [8000, 4000],
    [1500, 1024],
    [1000, undefined],
  ])('fits its thinking budget under a ceiling of %i', (ceiling, budget) => {
    const fields = { max_tokens: 32_000, thinking: { type: 'enabled', budget_tokens: 31_999 } };
    const { json } = send('messages', 'anthropic', fields, { maxOutputTokens: ceiling });
    expect([json.max_tokens, json.thinking?.budget_tokens]).toEqual([ceiling, budget]);
  });
});

it("gives OpenAI its own reasoning items back, and none of a translated answer's", () => {
  const own = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'gAAA' };
  const said = { type: 'message', role: 'assistant', content: 'Hello.' };
  const input = [
    own,
    { type: 'reasoning', summary: [], encrypted_content: 'anthropic-signature:Eq' },
    { type: 'reasoning', summary: [{ type: 'summary_text', text: 'hmm' }] },
    { ...said, id: 'msg_turnout1' },
  ];
  expect(send('responses', 'openai', { input }).json.input).toEqual([own, said]);
});

describe("Claude Code's request, on a model that the gateway chose", () => {
  const fields = {
    messages: [...HI, { role: 'system', content: 'The shell is bash.' }],
    thinking: { type: 'adaptive' },
    output_config: { effort: 'high' },
    temperature: 0,
  };

  it.each([
    ['claude-haiku-4-5', 'user', ['effort', 'thinking']],
    ['claude-sonnet-4-6', 'user', []],
    ['claude-opus-5', 'system', ['temperature']],
  ])('loses what %s would refuse', (model, role, dropped) => {
    const sent = send('messages', 'anthropic', fields, { model });
    expect([sent.json.messages[1].role, sent.dropped]).toEqual([role, dropped]);
    for (const name of dropped) expect(sent.text).not.toContain(name);
  });

  it('is left alone when the client named the model', () => {
    const named = { ...fields, model: 'anthropic/claude-haiku-4-5' };
    expect(send('messages', 'anthropic', named, { model: 'claude-haiku-4-5' }).json).toMatchObject(fields);
  });
});

describe('a request written for a local model, on a provider that the gateway chose', () => {
  const messages = [...HI, { role: 'assistant', content: 'Hello.', reasoning_content: 'hmm', reasoning: 'hmm' }, ...HI];
  const fields = { messages, temperature: 0, min_p: 0.1 };

  it.each([
    ['openai', 'gpt-5.5', ['min_p', 'reasoning', 'reasoning_content', 'temperature']],
    ['openai', 'gpt-4o', ['min_p', 'reasoning', 'reasoning_content']],
    ['compatible', 'mistral-large', ['reasoning_content']],
    ['compatible', 'deepseek-chat', []],
  ] as const)('loses what %s %s would refuse', (kind, model, dropped) => {
    const sent = send('chat', kind, fields, { model });
    expect(sent.dropped).toEqual(dropped);
    for (const name of dropped) expect(sent.text).not.toContain(`"${name}"`);
  });

  it('loses its sampling in Responses too', () => {
    expect(send('responses', 'openai', { temperature: 0 }, { model: 'gpt-5.5' }).dropped).toEqual(['temperature']);
  });

  it('is left alone when the client named the model', () => {
    expect(send('chat', 'compatible', { ...fields, model: 'azure/o3' }, { model: 'o3' }).json).toMatchObject(fields);
  });
});
