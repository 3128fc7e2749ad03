import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkLine, customIdOf } from '../../libs/batch/line.ts';
import { RequestsArray } from '../../libs/batch/requests-array.ts';
import { splitLines } from '../../libs/batch/split-lines.ts';
import { parseBody } from '../../libs/protocol/json/body.ts';
import { members } from '../../libs/protocol/json/scan.ts';
import { JsonSource } from '../../libs/protocol/json/source.ts';
import { splice } from '../../libs/protocol/json/splice.ts';
import { tryParse } from '../../libs/protocol/json/values.ts';
import { prefixHashes } from '../../libs/protocol/prefix.ts';
import { question, turnKey } from '../../libs/protocol/question.ts';
import { Framer } from '../../libs/protocol/reply/frames.ts';
import type { Protocol } from '../../libs/protocol/types.ts';
import { ask, receive, send } from '../protocol/wire.ts';
import { check, cuts, cutUp, damaged, JSON_PIECES, misshapen, unlessRefused } from './fuzz.ts';
import { ANSWERS, REQUESTS } from './samples.ts';

const texts = (value: object): string[] => [JSON.stringify(value), JSON.stringify(value, null, '\t')];

test('the JSON scanner and the splice agree with JSON.parse', () =>
  check(damaged(Object.values(REQUESTS).flatMap(texts), JSON_PIECES), async (text) => {
    const json = await unlessRefused(() => parseBody(text));
    if (!json) return;
    const fields = members(text).map(({ key, valueStart, end }) => [key, JSON.parse(text.slice(valueStart, end))]);
    expect(Object.fromEntries(fields)).toEqual(json);
    const edits = new Map(Object.entries({ model: '"é"', max_tokens: undefined, added: '[1]' }));
    expect(JSON.parse(splice(text, edits))).toEqual({ ...json, model: 'é', max_tokens: undefined, added: [1] });
    const source = new JsonSource(Buffer.from(text), json);
    for (const value of Object.values(json).filter((field) => typeof field === 'object'))
      expect(JSON.parse(source.write(value))).toEqual(value);
  }));

test.each(Object.entries(REQUESTS))(
  'a %s request is refused, or reaches each kind of upstream as JSON',
  (name, sample) =>
    check(
      fc.oneof(
        damaged(texts(sample), JSON_PIECES),
        misshapen(sample).map((json) => JSON.stringify(json)),
      ),
      async (text) => {
        const request = await unlessRefused(() => ask(name as Protocol, text));
        if (!request) return;
        for (const read of [question, turnKey, prefixHashes]) read(request);
        expect(request.facts.maxInputTokens).toBeGreaterThanOrEqual(0);
        for (const kind of ['local', 'openai', 'anthropic'] as const) {
          const sent = await unlessRefused(() => send(name as Protocol, kind, text));
          if (sent) expect(sent.json.model).toBe('m');
        }
      },
    ),
);

test('the framer gives the same frames, and every byte, however a stream is cut', () =>
  check(
    fc.tuple(damaged(['data: a\n\n: é\r\n\r\ndata: b\ndata: c\n\nrest'], ['\n', '\r', '\r\n']), cuts),
    ([text, at]) => {
      const bytes = Buffer.from(text);
      const framer = new Framer();
      const frames = cutUp(bytes, at).flatMap((piece) => framer.push(piece));
      expect(frames).toEqual(new Framer().push(bytes));
      expect(frames.join('') + framer.rest()).toBe(bytes.toString('latin1'));
    },
  ));

describe.each(['local', 'anthropic'] as const)('a damaged answer of a %s upstream', (kind) => {
  const { whole, events } = ANSWERS[kind];
  const framed = (list: any[]): string =>
    list
      .map(
        (event) =>
          `${event?.type ? `event: ${JSON.stringify(event.type).replaceAll('"', '')}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
      )
      .join('');
  const pieces = [...JSON_PIECES, '\n\n', 'data:', 'error:', '[DONE]'];
  const replies = fc.oneof(
    fc.tuple(
      fc.constant('text/event-stream'),
      fc.oneof(damaged([framed(events)], pieces), misshapen(events).map(framed)),
    ),
    fc.tuple(
      fc.constant('application/json'),
      fc.oneof(
        damaged(texts(whole), pieces),
        misshapen(whole).map((json) => JSON.stringify(json)),
      ),
    ),
  );

  test.each(['chat', 'messages', 'responses'] as const)(
    'ends in an answer or a failure for %s, with a sane bill',
    (protocol) =>
      check(
        fc.tuple(replies, fc.boolean(), fc.constantFrom(200, 200, 200, 429), cuts),
        ([[type, text], stream, status, at]) => {
          const exchange = send(protocol, kind, { stream }, { assemble: kind === 'local' });
          const reply = receive(exchange, cutUp(Buffer.from(text), at), status, { 'content-type': type });
          if (!reply.failure) expect(stream ? reply.text : JSON.parse(reply.text)).toBeTruthy();
          const { estimated: _, ...tokens } = reply.usage ?? {};
          expect(
            Object.values(tokens).filter((count) => !(Number.isSafeInteger(count) && (count as number) >= 0)),
          ).toEqual([]);
        },
      ),
  );
});

const line = (custom_id: string) => ({ custom_id, method: 'POST', url: '/v1/completions', body: REQUESTS.completions });

test('a batch file has the same lines however it is cut, and each is refused or read as JSON.parse reads it', () => {
  const file = ['a', 'é"'].map((id) => `${JSON.stringify(line(id))}\r\n`).join('');
  const files = fc.oneof(
    damaged([file], JSON_PIECES),
    misshapen(line('a')).map((json) => JSON.stringify(json)),
  );
  return check(fc.tuple(files, cuts), async ([text, at]) => {
    const whole = Buffer.from(text);
    const linesOf = async (chunks: Buffer[]) =>
      (await Readable.from(splitLines(Readable.from(chunks))).toArray()).flat();
    const lines = await linesOf(cutUp(whole, at));
    expect(lines).toEqual(await linesOf([whole]));
    for (const { offset, bytes } of lines) {
      expect(whole.subarray(offset, offset + bytes.length)).toEqual(bytes);
      const read = await unlessRefused(() => checkLine(bytes, { endpoint: 'any', headers: {} }));
      if (!read) continue;
      const { custom_id, body } = JSON.parse(new TextDecoder().decode(bytes));
      expect([read.customId, customIdOf(bytes), read.request.json]).toEqual([custom_id, custom_id, body]);
    }
  });
});

test('a requests array becomes its elements, and no element is made up or dropped', () => {
  const samples = texts({ before: [1], requests: [line('a'), line('],\\"')], after: { requests: [2] } });
  return check(fc.tuple(damaged(samples, JSON_PIECES), cuts), async ([text, at]) => {
    const array = new RequestsArray();
    const written = await buffer(array.lines(Readable.from(cutUp(Buffer.from(text), at))));
    const fields = await unlessRefused(() => array.fields());
    const json = await unlessRefused(() => parseBody(text));
    if (!json || !Array.isArray(json.requests)) return;
    const elements = written
      .toString()
      .split('\n')
      .filter((each) => each.trim());
    expect({ ...fields, requests: elements.map((each) => tryParse(each)) }).toEqual(json);
  });
});
