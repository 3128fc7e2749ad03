import { describe, expect, it } from 'vitest';
import { sdks, TURNS } from '../../test/protocol/bridge.ts';
import { chunk, HI, receive, send } from '../../test/protocol/wire.ts';
import { afterKeepAlive, errorBody, keepAlive, streamError } from './errors.ts';

const problem = { status: 429, code: 'budget_spent', message: 'The budget is spent.' };

describe.each(['chat', 'messages', 'responses'] as const)('the %s SDK', (protocol) => {
  const given = (body, status = 200) =>
    TURNS[protocol](
      sdks(async () => new Response(body, { status })),
      [...HI],
      true,
    );
  const reader = () => send(protocol, 'local', { stream: true }).read(200, {});
  const HEL = Buffer.from(chunk({ role: 'assistant', content: 'Hel' }));

  it('reads an error body', async () => {
    await expect(given(errorBody(protocol, problem), 429)).rejects.toThrow(problem.message);
  });

  it('throws on an error in a stream, before or after content', async () => {
    for (const before of ['', keepAlive(protocol, false), String(reader().push(HEL))]) {
      await expect(given(before + streamError(protocol, problem))).rejects.toThrow(problem.message);
    }
  });

  it("throws in the upstream's words if there are any", async () => {
    const { failure } = receive(send(protocol, 'local'), ['{"error":{"message":"Its words."}}'], 400);
    await expect(given(streamError(protocol, problem, failure!.body))).rejects.toThrow('Its words.');
  });

  it('accepts keep-alives before and between events', async () => {
    const answer = reader();
    const body = [
      keepAlive(protocol, false),
      keepAlive(protocol, true),
      afterKeepAlive(protocol, answer.push(HEL)!),
      keepAlive(protocol, true),
      answer.push(Buffer.from(chunk({ content: 'lo' }, 'stop'))),
      answer.end(),
    ].join('');
    expect((await given(body)).text).toBe('Hello');
    expect(body.match(/event: (message_start|response\.created)|"role":"assistant","content":"Hel"/g)).toHaveLength(1);
  });
});
