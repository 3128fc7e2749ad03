import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import type { Target } from '../../libs/protocol/types.ts';
import { startAnthropic } from '../upstreams/anthropic.ts';
import { startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';
import { bridge, TURNS } from './bridge.ts';

const node = await startNode({ kind: 'llama-server' });
const ROUTES = {
  'llama-server': [node, { dialect: { kind: 'local' }, model: 'small', assemble: true }],
  'a compatible provider': [await startProvider(), { dialect: { kind: 'compatible' }, model: 'open' }],
  OpenAI: [await startProvider({ strict: true }), { dialect: { kind: 'openai' }, model: 'gpt-5.5' }],
  Anthropic: [await startAnthropic(), { dialect: { kind: 'anthropic' }, model: 'claude-sonnet-5' }],
} satisfies Record<string, [unknown, Target]>;

afterAll(() => Promise.all(Object.values(ROUTES).map(([upstream]) => upstream.close())));

const text = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom('"error"', '\n\ndata: [DONE]\n\n', '\\"', '\u2028'),
);
const scripts = fc.record({
  text,
  reasoning: text,
  toolCalls: fc.array(
    fc.record({ name: fc.constantFrom('ls', 'now'), arguments: fc.oneof(fc.constant(''), fc.record({ d: text })) }),
    { maxLength: 3 },
  ),
  usage: fc.record({
    input: fc.integer({ min: 1, max: 9000 }),
    cacheRead: fc.nat(9000),
    output: fc.integer({ min: 1, max: 900 }),
  }),
});

function cutInto(sizes: number[]) {
  return (bytes: Buffer) => {
    const pieces: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += pieces.at(-1)!.length) {
      pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]!));
    }
    return pieces;
  };
}

describe.each(Object.entries(TURNS))('a %s client', (_protocol, turn) => {
  describe.each(Object.entries(ROUTES))('on %s', (_route, [upstream, target]) => {
    it.each([false, true])('completes a tool loop (streamed: %s)', async (stream) => {
      const clients = bridge(upstream, target);
      const history = [{ role: 'user', content: 'List a, then tell the time.' }];
      const toolCalls = [{ name: 'ls', arguments: { d: 'a' } }, { name: 'now' }];
      upstream.next({ reasoning: 'Two tools.', text: 'Looking.', toolCalls });
      const called = [
        ['ls', { d: 'a' }],
        ['now', {}],
      ];
      expect(await turn(clients, history, stream)).toMatchObject({ text: 'Looking.', called });
      expect(await turn(clients, history, stream)).toMatchObject({ text: 'The tool said: done, done', called: [] });
    });

    it('gets the same answer and bill streamed as unstreamed, however the bytes are split', async () => {
      const sizes = fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 });
      const property = fc.asyncProperty(scripts, sizes, async (script, pieces) => {
        const clients = bridge(upstream, target, cutInto(pieces));
        upstream.next(script, script);
        const whole = await turn(clients, [{ role: 'user', content: 'hi' }], false);
        expect(await turn(clients, [{ role: 'user', content: 'hi' }], true)).toEqual(whole);
        expect(whole.text).toBe(script.text);
        expect(whole.called).toEqual(script.toolCalls.map((call) => [call.name, call.arguments || {}]));
        for (const { usage } of clients.replies) expect(usage).toMatchObject({ ...script.usage, estimated: false });
      });
      await fc.assert(property, { seed: 4, numRuns: 20 });
    });

    it.each(['end', 'error'] as const)('throws when a stream is cut by an %s after content', async (by) => {
      upstream.next({ text: 'The total is 42', cut: { after: 2, by } });
      const clients = bridge(upstream, target);
      await expect(turn(clients, [{ role: 'user', content: 'hi' }], true)).rejects.toThrow();
      expect(clients.replies[0]).toMatchObject({ text: expect.stringContaining('The '), usage: { estimated: true } });
      expect(clients.replies[0]!.failure).toBeDefined();
    });
  });

  it.each([false, true])('moves between all upstreams inside one tool loop (streamed: %s)', async (stream) => {
    const history = [{ role: 'user', content: 'Go.' }];
    const routes = Object.values(ROUTES);
    for (const [upstream, target] of [...routes, ...routes.toReversed(), ...routes]) {
      const id = upstream === node ? 'functions.list_the_files_of_one_directory:0' : undefined;
      upstream.next({ reasoning: 'hmm', toolCalls: [{ id, name: 'ls', arguments: { d: 'a' } }] });
      expect((await turn(bridge(upstream, target), history, stream)).called).toHaveLength(1);
    }
  });
});
