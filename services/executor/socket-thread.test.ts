import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Agent } from 'undici';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Mailbox } from '../../libs/fleet/mailbox.ts';
import type { Order, Report } from '../../libs/fleet/messages.ts';
import { openExchange } from '../../libs/protocol/exchange.ts';
import { readRequest } from '../../libs/protocol/request.ts';
import type { Target } from '../../libs/protocol/types.ts';
import { Call } from './call.ts';
import { SocketThread } from './socket-thread.ts';

const TARGET: Target = { dialect: { kind: 'compatible' }, model: 'big' };
const answerTo = (content: string) =>
  JSON.stringify({ choices: [{ message: { content } }], usage: { prompt_tokens: 9, completion_tokens: 3 } });

async function upstream(answer: (request: IncomingMessage, response: ServerResponse) => unknown = () => {}) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

describe.each([
  ['the serving thread', new Agent()],
  ['the thread for sockets', new SocketThread((error) => expect.unreachable(error.message))],
])('a call from %s', (_, sockets) => {
  afterAll(() => sockets.close());

  function send(origin: string, content = 'Hi', timeoutMs = 30_000) {
    const body = Buffer.from(JSON.stringify({ model: 'big', messages: [{ role: 'user', content }] }));
    const request = readRequest('chat', '/v1/chat/completions', {}, body);
    let call!: Call;
    const ended = new Promise<Report & { text?: string }>((resolve) => {
      call = new Call({
        order: { route: 'acme/big', target: TARGET } as Order,
        request,
        exchange: openExchange(request, TARGET),
        mailbox: { send() {} } as unknown as Mailbox,
        alone: false,
        ended: (report, bytes) => resolve({ ...report, text: bytes?.toString() }),
      });
    });
    sockets.dispatch(call.options({ origin, root: '/v1', key: 'k-1', timeoutMs })!, call);
    return { call, ended };
  }

  test('gets its own answer among many, with the headers and the usage', async () => {
    const { origin } = await upstream(async (request, response) => {
      const { messages } = (await json(request)) as { messages: { content: string }[] };
      const answer = Buffer.from(answerTo(`${request.headers.authorization} ${request.url} ${messages[0]!.content}`));
      response.writeHead(200, { 'x-ratelimit-limit-requests': 500, 'x-ratelimit-remaining-requests': 7 });
      response.write(answer.subarray(0, 70), () => response.end(answer.subarray(70)));
    });
    const questions = Array.from({ length: 100 }, (_, number) => `${number} ${'世界'.repeat(number * 5)}`);
    const reports = await Promise.all(questions.map((question) => send(origin, question).ended));
    expect(reports).toMatchObject(
      questions.map((question) => ({
        text: answerTo(`Bearer k-1 /v1/chat/completions ${question}`),
        usage: { input: 9, output: 3, estimated: false },
        head: { status: 200, limits: { requests: { limit: 500, remaining: 7 } } },
      })),
    );
  });

  test('costs nothing if its connection is refused', async () => {
    const { server, origin } = await upstream();
    await once(server.close(), 'close');
    const { usage, failure } = await send(origin).ended;
    expect([usage, failure?.problem.message]).toEqual([undefined, expect.stringContaining('ECONNREFUSED')]);
  });

  test.each([
    ['upstream_unreachable', ({ socket }: IncomingMessage) => socket.destroy(), undefined],
    ['upstream_timeout', undefined, 1],
  ])('costs an estimate if it ends with %s', async (code, answer, timeoutMs) => {
    const { origin } = await upstream(answer);
    const report = await send(origin, 'Hi', timeoutMs).ended;
    expect(report).toMatchObject({ usage: { estimated: true }, failure: { problem: { code } } });
  });

  test('costs an estimate and closes its connection if it is cancelled', async () => {
    const { server, origin } = await upstream();
    const { call, ended } = send(origin);
    const [, response] = await once(server, 'request');
    call.cancel();
    await once(response, 'close');
    expect(await ended).toMatchObject({ usage: { estimated: true }, failure: { problem: { code: 'interrupted' } } });
  });
});
