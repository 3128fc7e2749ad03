import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { Agent, request } from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { keyOf } from '../support/config-folder.ts';
import type { Gateway } from '../support/gateway.ts';
import { until } from '../support/until.ts';
import { errorOf, useGateway } from '../support/use-gateway.ts';

const clients = { app: { budget: { daily_usd: 100_000 } }, other: {} };

interface Reply {
  status: number;
  endedAt: number;
  tookMs: number;
}

/** Lighter than `fetch`, and all its connections end with the test. */
function callerOf(gateway: Gateway) {
  const dispatcher = new Agent({ headersTimeout: 0 });
  onTestFinished(() => dispatcher.destroy());
  let sent = 0;
  const open = (fields: object = {}, headers: object = {}, signal?: AbortSignal) => {
    const messages = [{ role: 'user', content: `Question ${sent++}. `.padEnd(2000, 'And what then? ') }];
    return request(`${gateway.url}/v1/chat/completions`, {
      dispatcher,
      signal,
      method: 'POST',
      headers: { authorization: `Bearer ${keyOf('app')}`, ...headers },
      body: JSON.stringify({ model: 'acme/big', max_tokens: 1000, messages, ...fields }),
    });
  };
  const ask = async (fields?: object, timeoutSeconds?: number): Promise<Reply> => {
    const startedAt = Date.now();
    const opened = timeoutSeconds
      ? open(fields, { 'x-stainless-timeout': `${timeoutSeconds}` }, AbortSignal.timeout(timeoutSeconds * 1000))
      : open(fields);
    const status = await opened.then(({ body, statusCode }) => body.dump().then(() => statusCode)).catch(() => 0);
    return { status, endedAt: Date.now(), tookMs: Date.now() - startedAt };
  };
  return { open, ask, leave: () => dispatcher.destroy() };
}

/** The replies that ended in the last `windowMs`. */
const lately = (replies: Reply[], status: number, windowMs: number): Reply[] =>
  replies.filter((reply) => reply.status === status && reply.endedAt > Date.now() - windowMs);

/** Good answers a second, for callers that each send their next request when they have an answer. */
async function goodRate(ask: () => Promise<Reply>, callers: number): Promise<number> {
  const replies: Reply[] = [];
  let going = true;
  const running = Array.from({ length: callers }, async () => {
    while (going) replies.push(await ask());
  });
  await delay(8000);
  const rate = lately(replies, 200, 5000).length / 5;
  going = false;
  await Promise.all(running);
  return rate;
}

async function peakMegabytes(pid: number): Promise<number> {
  return Math.round((Number(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))![1]) * 1024) / 1e6);
}

describe('overload of a lane', () => {
  const SLOTS = 10;
  const scene = useGateway({ clients, acme: { concurrency: SLOTS } });

  test.each([
    ['that give up after 4 s, and say so as the SDKs do', 4],
    ['that wait for ever', undefined],
  ])('by ten times its capacity, from callers %s', async (_name, timeoutSeconds) => {
    const { gateway, provider } = scene;
    provider.script = { delayMs: 200 };
    const { ask, leave } = callerOf(gateway);
    const peak = await goodRate(ask, SLOTS * 2);

    const replies: Reply[] = [];
    const startedAt = Date.now();
    let sent = 0;
    let fullAt = Infinity;
    for (; Date.now() < Math.min(fullAt + 12_000, startedAt + 60_000); await delay(10)) {
      for (; sent < (10 * peak * (Date.now() - startedAt)) / 1000; sent++) {
        void ask({}, timeoutSeconds).then((reply) => {
          replies.push(reply);
          if (reply.status === 429) fullAt = Math.min(fullAt, reply.endedAt);
        });
      }
    }
    const [good, refused, abandoned] = [200, 429, 0].map((status) => lately(replies, status, 10_000));
    const refusalMs = refused!.map(({ tookMs }) => tookMs).sort((a, b) => a - b)[Math.floor(refused!.length * 0.99)];
    console.log(
      `${good!.length / 10} good answers a second, of ${peak} at the peak; ${refused!.length / 10} refusals a second, ` +
        `99% within ${refusalMs} ms, from ${((fullAt - startedAt) / 1000).toFixed(1)} s on; ${abandoned!.length} gave up`,
    );
    await leave();
    await gateway.idle();
    expect(good!.length / 10).toBeGreaterThan(0.8 * peak);
    expect(refused!.length / 10).toBeGreaterThan(8 * peak);
    expect(refusalMs).toBeLessThan(500);
  });
});

describe('overload of a process', () => {
  const scene = useGateway({ clients });

  test('by ten times the callers that keep it busy', async () => {
    const { ask } = callerOf(scene.gateway);
    await goodRate(ask, 64);
    const [peak, crowded] = [await goodRate(ask, 64), await goodRate(ask, 640)];
    console.log(`${crowded} good answers a second, of ${peak} at the peak`);
    expect(crowded).toBeGreaterThan(0.8 * peak);
  });
});

describe('overload of memory', () => {
  const scene = useGateway({ clients, acme: { concurrency: 1 }, env: { NODE_OPTIONS: '--max-old-space-size=512' } });

  test('by twice the heap in bodies, while another client is served', async () => {
    const { gateway, provider } = scene;
    provider.script = { hold: 'headers' };
    const { ask, leave } = callerOf(gateway);
    let refused = 0;
    for (let n = 0; n < 2000; n++) {
      const messages = [{ role: 'user', content: `${n} `.padEnd(500_000, 'word ') }];
      void ask({ messages }).then(({ status }) => (refused += Number(status === 429)));
      if (n % 50 === 0)
        await until('all have arrived', async () => refused + (await gateway.metric('live_requests')) > n);
    }
    expect(await errorOf(await gateway.chat('small'))).toMatchObject({ status: 429, code: 'gateway_full' });
    expect((await gateway.chat('small', 'Hi', {}, { client: 'other' })).status).toBe(200);
    console.log(`${await gateway.metric('live_requests')} wait; ${await peakMegabytes(gateway.processes[0]!.pid)} MB`);
    await leave();
    await gateway.idle();
  });
});

describe('open streams', () => {
  const STREAMS = 5000;
  const scene = useGateway({ clients, acme: { concurrency: STREAMS } });

  test('5,000 of them, each with a token a second, take less than 600 MB', async () => {
    const { gateway, provider } = scene;
    provider.script = { tokens: 20, hold: 1, tokenMs: 1000 };
    const { open } = callerOf(gateway);
    const ends: Promise<boolean>[] = [];
    while (ends.length < STREAMS) {
      for (const { body } of await Promise.all(Array.from({ length: 500 }, () => open({ stream: true })))) {
        ends.push(body.text().then((text) => text.endsWith('[DONE]\n\n')));
      }
    }
    expect(provider.inFlight).toBe(STREAMS);
    provider.release();
    expect(new Set(await Promise.all(ends))).toEqual(new Set([true]));
    const megabytes = await peakMegabytes(gateway.processes[0]!.pid);
    console.log(`${megabytes} MB at the most`);
    expect(megabytes).toBeLessThan(600);
    await gateway.idle();
  });
});
