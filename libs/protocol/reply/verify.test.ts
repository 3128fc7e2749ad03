import { describe, expect, it } from 'vitest';
import { completion, receive, send } from '../../../test/protocol/wire.ts';
import { fitsSchema } from './schema.ts';

const schema = {
  type: 'object',
  properties: { n: { $ref: '#/$defs/n' } },
  required: ['n'],
  $defs: { n: { type: 'integer' } },
};
const calling = (name, text = '{}') => ({ tool_calls: [{ id: 'a', function: { name, arguments: text } }] });
const code = (protocol, fields, message, verify = true) =>
  receive(send(protocol, 'local', fields, { verify }), [completion(message)]).failure?.problem.code;

describe.each([
  ['chat', { response_format: { type: 'json_schema', json_schema: { schema } } }],
  ['messages', { output_config: { format: { type: 'json_schema', schema } } }],
  ['responses', { text: { format: { type: 'json_schema', schema } } }],
] as const)('an answer to a %s request with a schema', (protocol, fields) => {
  it.each([
    [{ content: '{"n":1}' }, undefined],
    [{ content: '{"n":"1"}' }, 'schema_violation'],
    [{ content: 'Sure!' }, 'schema_violation'],
    [{ refusal: 'No.' }, undefined],
    [calling('ls'), undefined],
  ])('%j gives %s', (message, expected) => {
    expect(code(protocol, fields, message)).toBe(expected);
    expect(code(protocol, fields, message, false)).toBeUndefined();
  });
});

it('fails an answer that ignores a forced call, and still bills it', () => {
  const tools = ['ls', 'now'].map((name) => ({ type: 'function', function: { name } }));
  const fields = { tools, tool_choice: tools[0] };
  expect(code('chat', fields, calling('ls'))).toBeUndefined();
  expect(code('chat', fields, calling('now'))).toBe('tool_choice_ignored');
  const reply = receive(send('chat', 'local', { tools, tool_choice: 'required' }, { verify: true }), [
    completion({ content: 'Hi' }),
  ]);
  expect(reply).toMatchObject({ text: '', failure: { kind: 'unfit' }, usage: { input: 7, output: 3 } });
});

it("gives a Messages client a call's own digits, and no call in place of a broken one", () => {
  const input = '{"id":9007199254740993}';
  expect(receive(send('messages', 'local'), [completion(calling('ls', input))]).text).toContain(`"input":${input}`);
  expect(code('messages', {}, calling('ls', '{"d":'), false)).toBe('invalid_model_output');
});

it.each([
  ['an exponential pattern', { type: 'string', pattern: '^(a+)+$' }],
  ['an endless reference', { $ref: '#' }],
  ['a remote reference', { $ref: 'https://example.com/schema' }],
  ['an unknown type', { type: 'float' }],
])('passes what it cannot check: %s', (_name, unchecked) => {
  expect(fitsSchema(unchecked, `${'a'.repeat(60)}!`)).toBe(true);
});

it('checks a schema that asks to be checked asynchronously', () => {
  expect(fitsSchema({ $async: true, type: 'integer' }, 'a')).toBe(false);
});
