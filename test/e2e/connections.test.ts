import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync } from 'node:fs';
import { mkdir, rmdir } from 'node:fs/promises';
import { Agent, type IncomingMessage, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { utcDay } from '../../libs/pricing/meters.ts';
import { keyOf } from '../support/config-folder.ts';
import { cleanEnv, TURNOUT } from '../support/turnout-process.ts';
import { until } from '../support/until.ts';
import { errorOf, nextCall, useGateway } from '../support/use-gateway.ts';
import { startProvider } from '../upstreams/provider.ts';

/** More than the kernel's socket buffers take. */
const LONG_BODY = JSON.stringify({ choices: [{ message: { content: 'word '.repeat(4e6) }, finish_reason: 'stop' }] });
const LONG_ANSWER = { chunks: [LONG_BODY] };

/** Resolves at the headers, and reads no further until the caller does. */
async function chat(url: string, agent: Agent): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${keyOf('app')}` };
  const body = JSON.stringify({ model: 'acme/big', messages: [{ role: 'user', content: 'Hi' }] });
  const sent = request(`${url}/v1/chat/completions`, { method: 'POST', headers, agent }).end(body);
  return (await once(sent, 'response'))[0];
}

describe('a gateway', () => {
  const scene = useGateway({ env: { TURNOUT_DRAIN_SECONDS: '20' } });

  test.each([
    [413, keyOf('app'), 'keep-alive'],
    [413, keyOf('app'), 'close'],
    [401, 'wrong', 'close'],
  ])('gives its %i to a client that sends a huge body before it reads (%s, %s)', async (status, key, connection) => {
    const body = Buffer.alloc(65 * 2 ** 20, ' ');
    const socket = connect(Number(new URL(scene.gateway.url).port), '127.0.0.1').pause();
    const head = [`x-api-key: ${key}`, `connection: ${connection}`, `content-length: ${body.length}`].join('\r\n');
    socket.write(`POST /v1/chat/completions HTTP/1.1\r\nhost: gateway\r\n${head}\r\n\r\n`);
    await new Promise((resolve, reject) => socket.on('error', reject).write(body, (e) => (e ? reject(e) : resolve(e))));

    const [reply] = await once(socket.resume(), 'data');
    socket.destroy();
    expect(String(reply)).toContain(`HTTP/1.1 ${status}`);
  });

  test.each([
    ['/chat/completions', /base URL ends in \/v1/],
    ['/v1/v1/messages', /\/v1 twice/],
  ])('says what is wrong with the base URL behind %s', async (path, advice) => {
    const error = await errorOf(await scene.gateway.post(path, { model: 'small' }));
    expect(error).toMatchObject({ status: 404, message: expect.stringMatching(advice) });
  });

  test.runIf(existsSync('/dev/full'))('runs and stops with its output on a full disk', async () => {
    const { gateway } = scene;
    const full = openSync('/dev/full', 'w');
    const vacated = await startProvider({});
    await vacated.close();
    const args = [TURNOUT, 'serve', '--roles', 'router', '--listen', new URL(vacated.url).host];
    const child = spawn(process.execPath, args, {
      env: { ...cleanEnv(), ...gateway.env },
      stdio: ['ignore', full, full],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    await until('it answers', () => fetch(`${vacated.url}/health`).catch(() => undefined));
    child.kill();
    expect((await once(child, 'exit'))[0]).toBe(0);
  });

  test('is degraded while spend cannot be written to disk, and loses none of it', async () => {
    const { gateway, provider } = scene;
    const journal = join(gateway.dataDir, 'journal');
    const check = async () => ((await (await fetch(`${gateway.url}/ready`)).json()) as any).checks['spend journal'];
    const member = (await gateway.processes[0]!.logged(/"member":"(\w+)"/))[1];
    const inTheWay = join(journal, `${utcDay(Date.now())}.${member}.jsonl`);
    await mkdir(inTheWay);
    await gateway.chat('acme/big');
    await until('/ready names the fault', async () => /EISDIR/.test(await check()));

    await rmdir(inTheWay);
    await until('the spend is on disk', async () => Math.abs((await gateway.spent()) - provider.bill.dollars) < 1e-9);
    expect(await check()).toBe('ok');
  });

  test('drains past idle connections, lets busy ones go, and waits for a slow reader', async () => {
    const { gateway, provider } = scene;
    const [process] = gateway.processes;
    const [idle, returning, busy, slow] = Array.from({ length: 4 }, () => new Agent({ keepAlive: true }));
    for (const agent of [idle!, returning!]) await text(await chat(process!.url, agent));
    provider.next(LONG_ANSWER);
    const unread = await chat(process!.url, slow!);
    const call = nextCall(provider.next({ hold: 'headers' }));
    const running = chat(process!.url, busy!);
    await call;

    process!.signal('SIGTERM');
    await process!.logged(/draining/);
    const late = await chat(process!.url, returning!);
    provider.release();
    for (const { statusCode, headers } of [late, await running]) {
      expect([statusCode, headers.connection]).toEqual([200, 'close']);
    }
    expect((await text(unread)).length).toBe(LONG_BODY.length);
    expect(await process!.exited).toBe(0);
  });

  test('cuts off a client that never reads its answer, at the deadline', async () => {
    const { gateway, provider } = scene;
    const { url } = await gateway.spawn(undefined, { TURNOUT_REQUEST_TIMEOUT_SECONDS: '3' });
    provider.next(LONG_ANSWER);
    const unread = await chat(url, new Agent());
    await until('the request is dropped', async () => (await gateway.metric('live_requests')) === 0);
    await expect(text(unread)).rejects.toThrow('aborted');
  });
});
