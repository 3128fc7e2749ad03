import { expect, it } from 'vitest';
import { ask, HI, send } from '../../test/protocol/wire.ts';
import { prefixHashes } from './prefix.ts';
import { question, turnKey } from './question.ts';

const text = (words, more = {}) => ({ type: 'text', text: words, ...more });
const hashes = (messages) => prefixHashes(ask('chat', { messages })).map(({ hash }) => hash);
const SYSTEM = 'Follow the rules. '.repeat(1400);

it("leaves Claude Code's billing line out of the hashes and out of what other backends get", () => {
  const stamped = (stamp) => ({ system: [text(`x-anthropic-billing-header: cch=${stamp};`), text(SYSTEM)] });
  const [first, second] = [stamped('00001'), stamped('00002')];
  expect(prefixHashes(ask('messages', first))).toEqual(prefixHashes(ask('messages', second)));
  expect(turnKey(ask('messages', first))).toBe(turnKey(ask('messages', second)));
  expect(send('messages', 'local', first).json.messages[0]).toEqual({ role: 'system', content: SYSTEM });
  expect(send('messages', 'anthropic', first).json.system).toEqual(first.system);
  const native = send('messages', 'local', first, { dialect: { kind: 'local', speaks: ['messages'] } });
  expect(native.json.system).toEqual([text(SYSTEM)]);
});

it('hashes a prompt alike in every protocol, wherever its cache markers stand', () => {
  const marked = ask('messages', { system: [text(SYSTEM, { cache_control: { type: 'ephemeral' } })] });
  expect(prefixHashes(marked)).toEqual(prefixHashes(ask('responses', { instructions: SYSTEM })));
});

it('finds a shared preamble inside one message', () => {
  const [a, b] = ['say hi', 'prove it'].map((ending) => hashes([{ role: 'user', content: SYSTEM + ending }]));
  expect(a!.slice(0, -1)).toEqual(b!.slice(0, -1));
  expect(a!.length).toBeGreaterThan(5);
  expect(a!.at(-1)).not.toBe(b!.at(-1));
});

it("finds a long conversation's previous request, with a bounded number of hashes", () => {
  const turns = Array.from({ length: 2000 }, (_, n) => ({
    role: n % 2 ? 'assistant' : 'user',
    content: `${n}`.repeat(500),
  }));
  expect(hashes(turns)).toContain(hashes(turns.slice(0, -2)).at(-1));
  expect(hashes(turns).length).toBeLessThan(64);
});

const call = { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'ls', input: {} }] };
const reminder = text('<system-reminder>Keep a list.</system-reminder>');
const result = { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'files' }, reminder] };

it('takes the question from the user, not from tool results or reminders', () => {
  const asked = { role: 'user', content: [reminder, text('Fix the bug.')] };
  expect(question(ask('messages', { messages: [asked, call, result] }))).toBe('Fix the bug.');
});

it('gives one key to a tool loop, and others to later turns and other conversations', () => {
  const key = (...messages) => turnKey(ask('messages', { messages }));
  expect(key(...HI, call, result, call, result)).toBe(key(...HI));
  expect(key(...HI, { role: 'assistant', content: 'Hello.' }, ...HI)).not.toBe(key(...HI));
  expect(key({ role: 'user', content: 'ho' }, call, result)).not.toBe(key(...HI, call, result));
});
