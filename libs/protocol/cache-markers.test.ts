import { expect, it } from 'vitest';
import { ask, send } from '../../test/protocol/wire.ts';
import { hasCacheMarkers } from './cache-markers.ts';
import { prefixHashes } from './prefix.ts';

const text = (words, more = {}) => ({ type: 'text', text: words, ...more });
const marked = { cache_control: { type: 'ephemeral' } };
const pointsOf = (protocol, fields) =>
  prefixHashes(ask(protocol, fields)).flatMap(({ point }) => (point ? [point] : []));

it('marks the same place whether a request is relayed or translated', () => {
  const question = { role: 'user', content: [text('Document'), text('Question')] };
  const requests = {
    messages: { system: 'Rules', messages: [question] },
    chat: { messages: [{ role: 'system', content: 'Rules' }, question] },
  };
  for (const [protocol, fields] of Object.entries(requests)) {
    const cache = { points: pointsOf(protocol, fields).slice(0, 2), ttl: '5m' };
    const { json } = send(protocol, 'anthropic', fields, { cache });
    expect(json.system).toEqual([text('Rules', marked)]);
    expect(json.messages[0].content).toEqual([text('Document', marked), text('Question')]);
  }
});

it('counts blocks that are read as several parts, and offers no point where Anthropic takes no marker', () => {
  const document = { type: 'document', title: 'Manual', source: { type: 'text', media_type: 'text/plain', data: 'x' } };
  const fields = {
    tools: [{ name: 'ls', input_schema: { type: 'object' } }],
    system: [text('x-anthropic-billing-header: cch=1;')],
    messages: [
      { role: 'user', content: [document, text(' '), text('Question')] },
      { role: 'assistant', content: [{ type: 'thinking', thinking: 'Hm', signature: 's' }, text('Answer')] },
    ],
  };
  expect(pointsOf('messages', fields)).toEqual(['tools', [1, 0], [1, 1], [1, 3], [2, 1]]);

  const { json } = send('messages', 'anthropic', fields, { cache: { points: ['tools', [1, 1]], ttl: '1h' } });
  const long = { cache_control: { type: 'ephemeral', ttl: '1h' } };
  expect(json.tools).toEqual([{ ...fields.tools[0], ...long }]);
  expect(json.messages[0].content).toEqual([{ ...document, ...long }, text('Question')]);
});

it("tells a client's marker from a prompt that speaks of one", () => {
  expect(hasCacheMarkers(ask('messages', { system: [text('Rules', marked)] }))).toBe(true);
  expect(hasCacheMarkers(ask('messages', { system: JSON.stringify(marked) }))).toBe(false);
});

it.each(['chat', 'responses', 'messages'])('sends a cache key for %s', (protocol) => {
  expect(send(protocol, 'openai', {}, { cacheKey: 'ours' }).json.prompt_cache_key).toBe('ours');
});

it("keeps the client's own cache key", () => {
  expect(send('chat', 'openai', { prompt_cache_key: 'own' }, { cacheKey: 'ours' }).json.prompt_cache_key).toBe('own');
});
