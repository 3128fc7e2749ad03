import { expect, test, vi } from 'vitest';
import { configOf } from '../../test/support/routing.ts';
import { GatewayError } from '../common/gateway-error.ts';
import { hasCacheMarkers } from '../protocol/cache-markers.ts';
import { openExchange } from '../protocol/exchange.ts';
import { History } from '../protocol/json/history.ts';
import { prefixHashes } from '../protocol/prefix.ts';
import { conversationKey, question, turnKey } from '../protocol/question.ts';
import { readRequest } from '../protocol/request.ts';
import type { ClientRequest, Target } from '../protocol/types.ts';
import { findSecrets } from '../routing/secrets/scan.ts';
import { holdsLargeReply, openLargeExchange, readLargeReply, readLargeRequest, scanLargeRequest } from './requests.ts';

const text = `${'Größe 世界, "quoted"\n'.repeat(5000)}nightjar ${['DB_PASSWORD', 'hunter2secret'].join('=')}`;
const messages = [{ role: 'user', content: text }];
const BODIES = { chat: { messages }, messages: { max_tokens: 9, messages }, responses: { input: text } };
const TARGETS: Target[] = [
  { dialect: { kind: 'openai' }, model: 'gpt-5', maxOutputTokens: 7 },
  { dialect: { kind: 'anthropic' }, model: 'claude', cache: { points: [[0, 0]], ttl: '5m' } },
];
const configs = [[], ['nightjar']].map((sensitive_words) => configOf({ sensitive_words }));

const derived = (request: ClientRequest) => [
  ...[question, turnKey, prefixHashes, hasCacheMarkers].map((derive) => derive(request)),
  ...[undefined, 'named'].map((name) => conversationKey(request, name)),
  request.facts,
  request.headers,
];
const sent = ({ path, headers, body, dropped }) => ({ path, headers, body: body.toString(), dropped });

test.each(['chat', 'messages', 'responses'] as const)(
  '%s: another thread reads it as this one does',
  async (protocol) => {
    const body = Buffer.from(JSON.stringify({ model: 'auto', unknown: 1, ...BODIES[protocol] }));
    const given = [protocol, '/v1/x', { 'anthropic-beta': 'b', authorization: 'k' }, body] as const;
    const plain = readRequest(...given);
    const parse = vi.spyOn(History.prototype, 'parse');
    const large = await readLargeRequest(...given);

    expect(derived(large)).toEqual(derived(plain));
    for (const [index, config] of configs.entries()) {
      const findings = await scanLargeRequest(large, config);
      expect(findings).toEqual(findSecrets(plain.json, config));
      expect(findings).toHaveLength(index + 1);
    }
    for (const target of TARGETS) {
      expect(sent(await openLargeExchange(large, target))).toEqual(sent(openExchange(plain, target)));
    }
    expect(parse).not.toHaveBeenCalled();
    expect([large.json, large.conversation]).toEqual([plain.json, plain.conversation]);
    expect(parse).toHaveBeenCalledOnce();
    parse.mockRestore();
  },
);

test('a refusal keeps its status and field on its way from the other thread', async () => {
  const refusal = await readLargeRequest('chat', '/v1/x', {}, Buffer.from(JSON.stringify({ messages }))).catch(
    (e) => e,
  );
  expect(refusal).toBeInstanceOf(GatewayError);
  expect(refusal.problem).toMatchObject({ status: 400, param: 'model' });
});

const choices = [{ message: { role: 'assistant', content: text.repeat(10) }, finish_reason: 'stop' }];
const answer = JSON.stringify({ choices, usage: { prompt_tokens: 3, completion_tokens: 4 } });

test.each([
  ['relayed', 'chat', answer],
  ['translated', 'messages', answer],
  ['cut off', 'chat', answer.slice(0, -9)],
] as const)('a large reply that is %s reads as a small one does', async (_name, protocol, reply) => {
  const request = readRequest(protocol, '/v1/x', {}, Buffer.from(JSON.stringify({ model: 'm', ...BODIES[protocol] })));
  const [here, there] = [0, 1].map(() => openExchange(request, TARGETS[0]!).read(200, {}));
  for (const reader of [here!, there!]) reader.push(Buffer.from(reply));
  expect(holdsLargeReply(there!)).toBe(true);
  const result = (reader) => [
    reader
      .end()
      ?.toString()
      .replace(/msg_\w+/, ''),
    reader.failure,
    reader.usage(),
  ];
  expect(result(await readLargeReply(request, TARGETS[0]!, { status: 200, headers: {}, reader: there! }))).toEqual(
    result(here),
  );
});
