// An upstream that answers at once, in Chat Completions and in Messages. It runs as a process of its own.
// Usage: tsx upstream.ts PORT
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dataEvent, typedEvent } from '../../../libs/protocol/sse.ts';
import { ANSWER_WORDS, STREAM_CHUNKS } from './cases.ts';

const words = Array.from({ length: STREAM_CHUNKS }, (_, index) => ` word${index}`);
const content = words.slice(0, ANSWER_WORDS).join('');
const usage = { prompt_tokens: 500, completion_tokens: 20, total_tokens: 520 };
const chat = { id: 'chatcmpl-1', created: 1_800_000_000, model: 'big' };
const chunk = (fields: object) => dataEvent({ ...chat, object: 'chat.completion.chunk', ...fields });
const delta = (delta: object, finish_reason: string | null = null) =>
  chunk({ choices: [{ index: 0, delta, finish_reason }] });
const message = {
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  model: 'big',
  usage: { input_tokens: 500, output_tokens: 20 },
};

const WHOLE: Record<string, string> = {
  health: '{}',
  models: JSON.stringify({ object: 'list', data: [{ id: 'big', object: 'model' }] }),
  completions: JSON.stringify({
    ...chat,
    object: 'chat.completion',
    choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage,
  }),
  messages: JSON.stringify({ ...message, content: [{ type: 'text', text: content }], stop_reason: 'end_turn' }),
  embeddings: JSON.stringify({
    object: 'list',
    model: 'big',
    data: [{ object: 'embedding', index: 0, embedding: Array.from({ length: 384 }, (_, index) => Math.sin(index)) }],
    usage: { prompt_tokens: 500, total_tokens: 500 },
  }),
};

const EVENTS: Record<string, string[]> = {
  completions: [
    delta({ role: 'assistant', content: '' }),
    ...words.map((word) => delta({ content: word })),
    delta({}, 'stop'),
    chunk({ choices: [], usage: { prompt_tokens: 500, completion_tokens: STREAM_CHUNKS, total_tokens: 1000 } }),
    'data: [DONE]\n\n',
  ],
  messages: [
    typedEvent('message_start', { message: { ...message, content: [], stop_reason: null } }),
    typedEvent('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }),
    ...words.map((text) => typedEvent('content_block_delta', { index: 0, delta: { type: 'text_delta', text } })),
    typedEvent('content_block_stop', { index: 0 }),
    typedEvent('message_delta', { delta: { stop_reason: 'end_turn' }, usage: { output_tokens: STREAM_CHUNKS } }),
    typedEvent('message_stop'),
  ],
};

const server = createServer((request, response) => {
  const endpoint = request.url!.split('/').at(-1)!;
  let stream = false;
  request.on('data', (bytes: Buffer) => {
    // Only small requests ask for a stream, so the long ones are not searched.
    stream ||= bytes.length < 8192 && bytes.includes('"stream":true');
  });
  request.on('end', () => {
    if (!WHOLE[endpoint]) return response.writeHead(404).end();
    if (!stream) return response.setHeader('content-type', 'application/json').end(WHOLE[endpoint]);
    response.setHeader('content-type', 'text/event-stream');
    for (const event of EVENTS[endpoint]!) response.write(event);
    return response.end();
  });
});
server.keepAliveTimeout = 600_000;
server.listen(Number(process.argv[2]), '127.0.0.1', () => process.send!((server.address() as AddressInfo).port));
process.on('disconnect', () => process.exit());
