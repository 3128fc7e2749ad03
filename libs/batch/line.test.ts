import { expect, test } from 'vitest';
import { checkLine } from './line.ts';

test.each(['body', 'params'])('the request in `%s` keeps its bytes, whatever surrounds it', (field) => {
  const body = '{"model": "auto", "messages": [{"role": "user", "content": "Grüße }, 世界"}]}';
  const text = `{ "note": "à {", "${field}" :\t${body} , "custom_id": "né\\u0065", "more": {} }\r`;
  const { customId, request } = checkLine(Buffer.from(text), { endpoint: '/v1/chat/completions', headers: {} });
  expect([customId, request.body.toString()]).toEqual(['née', body]);
});
