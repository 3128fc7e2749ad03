import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { DONE_EVENT, dataEvent } from '../../../libs/protocol/sse.ts';
import type { Bench } from './bench.ts';
import { prose, SIZES } from './bodies.ts';

const usage = { prompt_tokens: 10, completion_tokens: 10 };
const choice = (fields: object) => ({ id: 'chatcmpl-1', model: 'big', choices: [{ index: 0, ...fields }] });

const whole = (bytes: number): string =>
  JSON.stringify({
    ...choice({ message: { role: 'assistant', content: prose(bytes) }, finish_reason: 'stop' }),
    usage,
  });

function events(bytes: number): string {
  const event = dataEvent(choice({ delta: { content: ' word' } }));
  const last = dataEvent({ ...choice({ delta: {}, finish_reason: 'stop' }), usage });
  return event.repeat(Math.ceil(bytes / event.length)) + last + DONE_EVENT;
}

function vectors(bytes: number): string {
  const embedding = Array.from({ length: Math.min(1536, bytes / 20) }, (_, n) => Math.sin(n));
  const data = Array.from({ length: Math.ceil(bytes / 30_000) }, (_, index) => ({ index, embedding }));
  return JSON.stringify({ object: 'list', data, model: 'big', usage });
}

const question = { max_tokens: 100, messages: [{ role: 'user', content: 'Hello' }] };
const REPLIES: [what: string, path: string, request: object, reply: (bytes: number) => string][] = [
  ['Reply', '/v1/chat/completions', question, whole],
  ['Reply, translated', '/v1/messages', question, whole],
  ['Stream', '/v1/chat/completions', { ...question, stream: true }, events],
  ['Stream, to Messages', '/v1/messages', { ...question, stream: true }, events],
  ['Stream, to Responses', '/v1/responses', { input: 'Hello', stream: true }, events],
  ['Reply of embeddings', '/v1/embeddings', { input: 'Hello' }, vectors],
];

export async function replies({ gateway, upstreamUrl, time, call }: Bench): Promise<void> {
  let next = Buffer.alloc(0);
  const server = createServer((request, response) => {
    request.resume();
    response.setHeader('content-type', next[0] === 0x7b ? 'application/json' : 'text/event-stream').end(next);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const acme = { upstream: { url: upstreamUrl } };
  await gateway.configure({
    providers: { acme, claude: { ...acme, type: 'anthropic' }, wordy: { upstream: { url } } },
  });
  for (const [size, bytes] of Object.entries(SIZES)) {
    for (const [what, path, request, reply] of REPLIES) {
      const make = () => (next = Buffer.from(reply(bytes)));
      await time(what, size, () => call('POST', path, { model: 'wordy/big', ...request }), make, bytes > 1e5 ? 3 : 21);
    }
  }
}
