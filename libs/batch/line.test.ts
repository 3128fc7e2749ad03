import { expect, test } from 'vitest';
import { checkLine } from './line.ts';

test.each(['body', 'params'])('the request in `%s` keeps its bytes, whatever surrounds it', (field) => {
  const body = '{"model": "auto", "messages": [{"role": "user", "content": "Grüße }, 世界"}]}';
  const text = `{ "note": "à {", "${field}" :\t${body} , "custom_id": "né\\u0065", "more": {} }\r`;
  const { customId, request } = checkLine(Buffer.from(text), { endpoint: '/v1/chat/completions', headers: {} });
  expect([customId, request.body.toString()]).toEqual(['née', body]);
});

test.each([
  ['{"custom_id": "a", "body": {"model": "auto", "messages": [}}', 'invalid_json_line'],
  ['{"custom_id": "a", "body": {"model": "auto"} "url": null}', 'invalid_json_line'],
  ['{"custom_id": 7, "body": {"model": auto}}', 'invalid_json_line'],
  ['{"custom_id": "a", "body": {"model": "auto"}, "body": {}}', 'duplicate_key'],
  ['{"custom_id": "a", "body": "{}"}', 'missing_required_parameter'],
  ['{"custom_id": "a", "body": {"model": "auto"}}', 'invalid_request'],
])('%s is refused as %s', (text, code) => {
  expect(() => checkLine(Buffer.from(text), { endpoint: '/v1/chat/completions', headers: {} })).toThrow(
    expect.objectContaining({ problem: expect.objectContaining({ code }) }),
  );
});

test.each([
  [2, 1],
  [1000, 1],
  [65, 2 ** 20],
])('a file of %i lines that end in a lone CR is told so', (count, size) => {
  const line = JSON.stringify({ custom_id: 'a', body: { model: 'auto', prompt: 'x'.repeat(size) } });
  const file = Buffer.from(`${line}\r`.repeat(count));
  expect(() => checkLine(file, { endpoint: '/v1/completions', headers: {} })).toThrow('carriage return');
});
