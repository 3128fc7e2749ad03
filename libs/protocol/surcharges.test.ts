import { expect, it } from 'vitest';
import { ask, receive, send } from '../../test/protocol/wire.ts';

const SEARCH = { type: 'web_search_20250305', name: 'web_search' };
const LS = { type: 'function', name: 'ls' };
const heard = { messages: [{ role: 'user', content: [{ type: 'input_audio', input_audio: {} }] }] };

it.each([
  ['chat', { service_tier: 'priority' }, '`service_tier: priority`'],
  ['chat', { web_search_options: {} }, '`web_search_options`'],
  ['chat', { plugins: [{ id: 'web' }] }, '`plugins`'],
  ['chat', heard, 'audio input'],
  ['responses', { prompt_cache_options: { ttl: '12h' } }, '`prompt_cache_options.ttl`'],
  ['responses', { tools: [{ type: 'web_search' }], tool_choice: 'required' }, 'the hosted tool web_search'],
  ['responses', { tools: [{ type: 'shell', environment: { type: 'container_auto' } }] }, 'the hosted tool shell'],
  ['responses', { input: [{ type: 'additional_tools', tools: [{ type: 'mcp' }] }] }, 'the hosted tool mcp'],
  ['messages', { speed: 'fast' }, '`speed: fast`'],
  ['messages', { inference_geo: 'us' }, '`inference_geo`'],
  ['messages', { tools: [SEARCH], tool_choice: { type: 'tool', name: 'web_search' } }, 'the hosted tool web_search'],
  ['messages', { context_management: { edits: [{ type: 'compact_20260112' }] } }, 'compaction by the provider'],
] as const)('is found, and cannot be left out: %s %j', (protocol, fields, what) => {
  const { surcharge } = ask(protocol, fields).facts;
  expect([surcharge?.what, Boolean(surcharge?.optional)]).toEqual([what, false]);
});

it.each([
  ['chat', { service_tier: 'flex', modalities: ['text'], plugins: [], prompt_cache_options: { ttl: '30m' } }],
  ['responses', { tools: [LS, { type: 'local_shell' }, { type: 'tool_search', execution: 'client' }] }],
  ['messages', { tools: [{ name: 'ls' }, { type: 'bash_20250124', name: 'bash' }], mcp_servers: [] }],
  ['messages', { speed: 'standard', context_management: { edits: [{ type: 'clear_thinking_20251015' }] } }],
] as const)('is not found where token prices say it all: %s %j', (protocol, fields) => {
  expect(ask(protocol, fields).facts.surcharge).toBeUndefined();
});

it('is left out under a budget if it is only offered', () => {
  const tools = [LS, { type: 'web_search' }];
  expect(send('responses', 'openai', { tools }).json.tools).toEqual(tools);
  const { json, dropped } = send('responses', 'openai', { tools }, { budgeted: true });
  expect([json.tools, dropped]).toEqual([[LS], ['tools.web_search']]);

  const fields = { tools: [SEARCH], tool_choice: { type: 'auto' }, fallbacks: 'default' };
  const bare = send('messages', 'anthropic', fields, { budgeted: true });
  expect(Object.keys(bare.json)).toEqual(['model', 'max_tokens', 'messages']);
  expect(bare.dropped).toEqual(['fallbacks', 'tools.web_search']);
});

it('gives a compatible provider its limit in the field that all of them read, under a budget', () => {
  const limits = (target) => {
    const { json } = send('chat', 'compatible', { max_completion_tokens: 900 }, target);
    return [json.max_tokens, json.max_completion_tokens];
  };
  expect(limits({})).toEqual([undefined, 900]);
  expect(limits({ budgeted: true, maxOutputTokens: 300 })).toEqual([300, undefined]);
  expect(limits({ budgeted: true, model: 'gpt-5.5' })).toEqual([undefined, 900]);
});

it('bills a cache write at the long rate where a chat request asked for an hour', () => {
  const content = [{ type: 'text', text: 'hi', cache_control: { type: 'ephemeral', ttl: '1h' } }];
  const usage = { prompt_tokens: 90, completion_tokens: 1, prompt_tokens_details: { cache_write_tokens: 80 } };
  const reply = JSON.stringify({ choices: [{ message: { content: 'Hi' } }], usage });
  const exchange = send('chat', 'compatible', { messages: [{ role: 'user', content }] });
  expect(receive(exchange, [reply]).usage).toMatchObject({ input: 10, cacheWrite: 0, cacheWriteLong: 80 });
});
