import fc from 'fast-check';
import { expect, test } from 'vitest';
import { configOf } from '../../test/support/routing.ts';
import { findSecrets } from '../routing/secrets/scan.ts';
import { openExchange } from './exchange.ts';
import { History } from './json/history.ts';
import { prefixHashes } from './prefix.ts';
import { question, turnKey } from './question.ts';
import { readRequest } from './request.ts';
import type { Protocol, Target } from './types.ts';

const NO_MEMORY = new History(1000, Infinity);
const CONFIGS = [[], ['nightjar']].map((sensitive_words) =>
  configOf({ sensitive_words, profiles: { auto: { local_model: '*' } } }),
);
const TARGETS: Target[] = [
  { dialect: { kind: 'local' }, model: 'small', maxOutputTokens: 7 },
  { dialect: { kind: 'openai' }, model: 'gpt-5', budgeted: true },
  { dialect: { kind: 'anthropic' }, model: 'claude', cache: { points: ['tools', [1, 0]], ttl: '5m' } },
];

function outcomeOf<T>(work: () => T) {
  try {
    return work();
  } catch (error) {
    return { refused: (error as Error).message };
  }
}

/** Everything that the gateway decides from a body. */
function readingOf(protocol: Protocol, body: Buffer, history: History) {
  return outcomeOf(() => {
    const request = readRequest(protocol, '/v1/x', {}, body, history);
    const sent = TARGETS.map((target) =>
      outcomeOf(() => {
        const { body, dropped } = openExchange(request, target);
        return [body.toString(), dropped];
      }),
    );
    const findings = [0, 0, 1, 0].map((index) => findSecrets(request.json, CONFIGS[index]!));
    const { json, members, facts, conversation } = request;
    const derived = [prefixHashes(request), question(request), turnKey(request)];
    return { json, members, facts, conversation, sent, findings, derived };
  });
}

const WORDS = [
  ...['plain words that are long enough to be remembered ', '"quoted" ]}, \\', 'é 世界 🙂', '\n', ' ', 'nightjar'],
  ...['DB_PASSWORD=hunter2hunter2x', 'x-anthropic-billing-header: cch=1;\n', 'long '.repeat(500)],
];
/** Longer than the first window in which a body is searched. */
const VERY_LONG = '"\\ '.repeat(1700);
const text = fc.array(fc.constantFrom(...WORDS, VERY_LONG), { maxLength: 3 }).map((words) => words.join(''));
const cache_control = fc.constantFrom(undefined, undefined, { type: 'ephemeral' }, { type: 'ephemeral', ttl: '1h' });
const role = fc.constantFrom('user', 'assistant', 'system');
const fixed = fc.constant;
const block = fc.record({ type: fixed('text'), text, cache_control });
const oddBlock = fc.constantFrom({ type: 'hologram', of: WORDS[0] }, { type: 'text', text: 5, pad: WORDS[0] });
const schema = text.map((description) => ({ type: 'object', properties: { path: { description } } }));
const args = text.map((path) => JSON.stringify({ path }));
const rarely = <A, B>(rare: fc.Arbitrary<A>, usual: fc.Arbitrary<B>) =>
  fc.oneof({ arbitrary: usual, weight: 12 }, rare);
const spoken = fc.record({ role, content: fc.oneof(text, fc.array(rarely(oddBlock, block), { maxLength: 2 })) });

const SHAPES = {
  chat: {
    list: 'messages',
    item: fc.oneof(
      spoken,
      fc.record({ role: fixed('user'), name: fixed('ann'), content: text }),
      fc.record({ role: fixed('tool'), tool_call_id: fixed('a.1'), content: text, cache_control }),
      args.map((text) => ({
        role: 'assistant',
        tool_calls: [{ id: 'a.1', function: { name: 'ls', arguments: text } }],
      })),
    ),
    tool: fc.record({ function: fc.record({ name: fixed('ls'), description: text, parameters: schema }) }),
    opening: fc.record({}),
  },
  messages: {
    list: 'messages',
    item: fc.oneof(
      spoken,
      text.map((path) => ({
        role: 'assistant',
        content: [{ type: 'tool_use', id: 'a', name: 'ls', input: { path } }],
      })),
      fc
        .record({ type: fixed('tool_result'), tool_use_id: fixed('a'), content: text, is_error: fc.boolean() })
        .map((result) => ({ role: 'user', content: [result] })),
    ),
    tool: fc.record({ name: fixed('ls'), description: text, input_schema: schema, cache_control }),
    opening: fc.record({ max_tokens: fixed(99), system: fc.oneof(text, fc.array(block, { maxLength: 2 })) }),
  },
  responses: {
    list: 'input',
    item: fc.oneof(
      spoken,
      fc.record({ type: fixed('function_call'), call_id: fixed('a'), name: fixed('ls'), arguments: args }),
      fc.record({ type: fixed('function_call_output'), call_id: fixed('a'), output: text }),
      fc.record({ type: fixed('item_reference'), id: fixed(`msg_${'1'.repeat(40)}`) }),
      text.map((description) => ({ type: 'additional_tools', tools: [{ type: 'function', name: 'cd', description }] })),
    ),
    tool: fc.record({ type: fixed('function'), name: fixed('ls'), description: text, parameters: schema }),
    opening: fc.record({ instructions: text }),
  },
};

/** One request: which of the known messages it holds, how it is laid out, and whether a byte of it is damaged. */
const turn = fc.record({
  picks: fc.array(fc.nat(5), { minLength: 1, maxLength: 6 }),
  indent: rarely(fixed(1), fixed(0)),
  damage: fc.option(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('",:[]{}\\0 '), 0xff)), { freq: 2 }),
});

test.each(['chat', 'messages', 'responses'] as const)(
  '%s: remembered history reads as a full read does',
  (protocol) => {
    const { list, item, tool, opening } = SHAPES[protocol];
    const items = fc.array<unknown>(item, { minLength: 6, maxLength: 6 });
    const turns = fc.array(turn, { minLength: 8, maxLength: 12 });
    let recalled = 0;
    const property = fc.property(items, fc.array<unknown>(tool, { maxLength: 2 }), opening, turns, (...drawn) => {
      const [items, tools, opening, turns] = drawn;
      const history = new History(2 ** 20, 0);
      const met = new Set<unknown>();
      for (const { picks, indent, damage } of turns) {
        const json = { model: 'auto', ...opening, [list]: picks.map((pick) => items[pick]), tools };
        const body = Buffer.from(JSON.stringify(json, null, indent));
        if (damage && damage[0] % 3 === 0) body[damage[0] % body.length] = damage[1];
        const reading = readingOf(protocol, body, history);
        expect(reading).toEqual(readingOf(protocol, body, NO_MEMORY));
        for (const message of ('json' in reading && (reading.json[list] as unknown[])) || []) {
          if (met.has(message)) recalled++;
          met.add(message);
        }
      }
    });
    fc.assert(property, { seed: 12, numRuns: 60 });
    expect(recalled).toBeGreaterThan(200);
  },
);

test('remembered messages count towards the limit on values', () => {
  const history = new History(2 ** 30, 0);
  const message = `{"role":"user","content":"hi","wide":[${'0,'.repeat(400_000)}0]}`;
  const bodyOf = (count: number) => Buffer.from(`{"model":"auto","messages":[${Array(count).fill(message)}]}`);
  history.parse(bodyOf(2));
  expect(() => history.parse(bodyOf(3))).toThrow('too many values');
});

test('a message that comes once is not kept, and the memory for those that repeat is bounded', () => {
  const history = new History(100_000, 0);
  const read = (number: number) => {
    const body = JSON.stringify({ messages: [{ content: `${number} ${WORDS.at(-1)}` }] });
    return (history.parse(Buffer.from(body)).json.messages as unknown[])[0];
  };
  const [first, second] = [read(0), read(0)];
  expect(second).not.toBe(first);
  for (let number = 1; number < 100; number++) read(number);
  expect(read(0)).toBe(second);
  for (let number = 1; number < 100; number++) read(number);
  expect(read(0)).not.toBe(second);
});

test('a body has one checksum, whatever is remembered of it, and a change anywhere gives another', () => {
  const history = new History(2 ** 20, 0);
  const messages = [1, 2, 3].map((number) => ({ content: `${number} ${WORDS[0]}` }));
  const text = JSON.stringify({ seed: 1, messages: [messages[0], { content: '4' }, ...messages.slice(1)], n: 5 });
  const checksumOf = (body: string) => history.parse(Buffer.from(body)).checksum;
  expect(new Set([text, text, text].map(checksumOf)).size).toBe(1);
  const changed = [...text.matchAll(/\d/g)].map(({ index }) => `${text.slice(0, index)}9${text.slice(index + 1)}`);
  expect(new Set([text, ...changed].map(checksumOf)).size).toBe(7);
});

test('a long conversation is kept at first sight, if its opening is known', () => {
  const history = new History(2 ** 20, 0);
  const lastOf = (system: string, topic: string) => {
    const messages = Array.from({ length: 40 }, (_, number) => ({ content: `${topic} ${number} ${WORDS[0]}` }));
    const body = JSON.stringify({ instructions: `${system} ${WORDS[0]}`, messages });
    return (history.parse(Buffer.from(body)).json.messages as unknown[]).at(-1);
  };
  expect(lastOf('coder', 'one')).not.toBe(lastOf('coder', 'one'));
  expect(lastOf('coder', 'two')).toBe(lastOf('coder', 'two'));
  expect(lastOf('stranger', 'three')).not.toBe(lastOf('stranger', 'three'));
});
