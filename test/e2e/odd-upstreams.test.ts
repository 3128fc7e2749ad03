import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { Gateway } from '../support/gateway.ts';
import { answerOf } from '../support/use-gateway.ts';

const event = (delta: object, finish_reason?: string) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const streamOf = (deltas: number) =>
  `${event({ content: 'word ' }).repeat(deltas)}${event({}, 'stop')}data: [DONE]\n\n`;
const WHOLE = JSON.stringify({ choices: [{ message: { content: 'Hi.' }, finish_reason: 'stop' }] });
const SSE = { 'content-type': 'text/event-stream' };
const GZIP = { 'content-encoding': 'gzip' };

/** By model name. */
const HABITS: Record<string, (response: ServerResponse) => unknown> = {
  gzip: (response) => response.writeHead(200, GZIP).end(gzipSync(WHOLE)),
  'gzip-stream': (response) => response.writeHead(200, { ...SSE, ...GZIP }).end(gzipSync(streamOf(30_000))),
  'gzip-broken': (response) => response.writeHead(200, GZIP).end(WHOLE),
  'stays-open': (response) => response.writeHead(200, SSE).write(streamOf(1)),
  'hangs-up': (response) => response.writeHead(200, SSE).write(streamOf(1), () => response.socket!.end()),
  'epoch-retry': (response) => response.writeHead(429, { 'retry-after': '1798790000' }).end('{}'),
};

const server = createServer(async (request, response) => HABITS[((await json(request)) as any).model]!(response));
let gateway: Gateway;
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const upstream = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const layout = [['control', 'router', 'ingress'], ['executor']];
  gateway = await Gateway.start({ redisUrl: inject('redisUrl'), layout, providers: { odd: { upstream } } });
});
afterAll(async () => {
  await gateway?.stop();
  server.close();
});

test('a compressed answer is read, and a broken one fails only its request', async () => {
  expect((await gateway.chat('odd/gzip-broken')).status).toBe(502);
  expect(await answerOf(await gateway.chat('odd/gzip'))).toBe('Hi.');
});

test.each([
  ['gzip-stream', 30_000],
  ['stays-open', 1],
  ['hangs-up', 1],
])('the stream of a server with the habit %s arrives whole', async (model, deltas) => {
  const response = await gateway.chat(`odd/${model}`, 'Hi', { stream: true });
  expect((await response.text()) === streamOf(deltas)).toBe(true);
  expect(await gateway.decision(response)).toMatchObject({ status: 200, attempts: [{ result: 'answered' }] });
});

test('an absurd Retry-After closes a route for minutes, not years', async () => {
  await gateway.chat('odd/epoch-retry');
  const { headers } = await gateway.chat('odd/epoch-retry');
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(200);
  expect(Number(headers.get('retry-after'))).toBeLessThanOrEqual(300);
});
