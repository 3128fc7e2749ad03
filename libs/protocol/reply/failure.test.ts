import { describe, expect, it } from 'vitest';
import { receive, send } from '../../../test/protocol/wire.ts';

const failure = (status, error, headers = {}) =>
  receive(send('chat', 'local'), [JSON.stringify({ error })], status, headers).failure!;

it.each([
  [429, { code: 'rate_limit_exceeded' }, 'rate_limited'],
  [429, { code: 'concurrency_limit' }, 'rate_limited'],
  [429, { type: 'insufficient_quota' }, 'denied'],
  [429, { code: 'project_spend_limit_exceeded' }, 'denied'],
  [429, { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } }, 'denied'],
  [400, { message: 'Your credit balance is too low.' }, 'denied'],
  [402, {}, 'denied'],
  [404, { code: 'model_not_found' }, 'denied'],
  [400, { code: 'context_length_exceeded' }, 'unfit'],
  [400, { code: 400, type: 'exceed_context_size_error' }, 'unfit'],
  [400, { message: 'prompt is too long: 9 tokens > 8 maximum' }, 'unfit'],
  [400, { message: "Pattern must start with '^' and end with '$'" }, 'unfit'],
  [400, { code: 'invalid_encrypted_content' }, 'unfit'],
  [413, {}, 'unfit'],
  [500, { message: 'image input is not supported - hint: you may need to provide the mmproj' }, 'unfit'],
  [500, { message: 'Failed to parse tool call arguments as JSON' }, 'unfit'],
  [500, { message: 'Context size has been exceeded.' }, 'unfit'],
  [501, { message: 'This server does not do embeddings.' }, 'unfit'],
  [500, { message: '[json.exception.type_error.302] type must be string' }, 'rejected'],
  [400, { message: 'temperature: the maximum is 2' }, 'rejected'],
  [500, { message: 'unable to start process' }, 'unavailable'],
  [503, { message: 'Loading model' }, 'unavailable'],
  [302, {}, 'unavailable'],
])('takes %i %j for %s', (status, error, kind) => {
  expect(failure(status, error).kind).toBe(kind);
});

it('reads Retry-After in seconds, in milliseconds and as a date', () => {
  const wait = (headers) => failure(429, {}, headers).problem.retryAfterMs;
  expect(wait({ 'retry-after': '7' })).toBe(7000);
  expect(wait({ 'retry-after': '7', 'retry-after-ms': '6500' })).toBe(6500);
  expect(wait({ 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() })).toBeCloseTo(3_600_000, -5);
  expect([wait({}), wait({ 'retry-after': 'soon' })]).toEqual([undefined, undefined]);
});

describe("an upstream's error body", () => {
  const body = '{ "error": {"message":"No: hunter2", "extra": 1} }';

  it('reaches a client of the same protocol unchanged, and stays out of the problem', () => {
    const { failure: failed, usage, text } = receive(send('chat', 'compatible'), [body], 400);
    expect([failed?.body, usage, text]).toEqual([body, undefined, '']);
    expect(JSON.stringify(failed?.problem)).not.toContain('hunter2');
  });

  it.each([body, 'No: hunter2\n'])("takes another protocol's shape: %j", (text) => {
    const sent = JSON.parse(receive(send('messages', 'local'), [text], 400).failure!.body!);
    expect(sent).toMatchObject({ type: 'error', error: { type: 'invalid_request_error', message: 'No: hunter2' } });
  });

  it('tells each agent of an overflow in the words that make it compact', () => {
    const overflow = '{"error":{"code":400,"type":"exceed_context_size_error","message":"too big"}}';
    const error = (protocol) => JSON.parse(receive(send(protocol, 'local'), [overflow], 400).failure!.body!).error;
    expect(error('messages').message).toMatch(/^prompt is too long/);
    expect(error('responses').code).toBe('context_length_exceeded');
  });

  it("is withheld when it is about the gateway's own key", () => {
    expect(failure(401, { message: 'Incorrect key sk-ab…cd' })).toMatchObject({
      kind: 'denied',
      problem: { status: 502 },
      body: undefined,
    });
  });
});

it.each(['', '<html>', '{"choices":[]}', '{"choices":[{"message":', '{"error":{"message":"busy"}}'])(
  'does not take %j for an answer',
  (text) => {
    expect(receive(send('chat', 'compatible'), [text])).toMatchObject({ text: '', failure: { kind: 'unavailable' } });
  },
);
