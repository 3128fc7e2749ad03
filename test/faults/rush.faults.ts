// Thousands of calls a second, at which sockets move to another thread and holds come out of floats.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Pool } from 'undici';
import { expect, inject, onTestFinished, test } from 'vitest';
import { chatLine, idsOf, submit } from '../support/batches.ts';
import { keyOf, PRICES } from '../support/config-folder.ts';
import { Gateway, type GatewayOptions } from '../support/gateway.ts';
import { until } from '../support/until.ts';

const CALLERS = 64;
const RUSH_RATE = 2000;
/** Near a call's worst case, so that a hold leaves little over. */
const USAGE = { prompt_tokens: 10, completion_tokens: 1000 };
const CALL_DOLLARS = (USAGE.prompt_tokens * PRICES.input + USAGE.completion_tokens * PRICES.output) / 1e6;
const FIELDS = { max_tokens: USAGE.completion_tokens };

/** Answers with the id that it was asked. The simulated provider of the other tests is too slow for a rush. */
async function startEcho() {
  const echo = { url: '', answered: [] as string[], broken: 0, open: 0, perSecond: new Map<number, number>() };
  const seen = new Set<string>();
  const server = createServer((request, response) => {
    let body = '';
    echo.open++;
    response.on('close', () => echo.open--);
    request.on('data', (bytes) => (body += bytes));
    request.on('end', () => {
      const [id, fate] = /<(\w+) \d+>/.exec(body) ?? [];
      if (!id) return response.writeHead(404).end();
      const second = Math.floor(Date.now() / 1000);
      echo.perSecond.set(second, (echo.perSecond.get(second) ?? 0) + 1);
      const answer = JSON.stringify({ choices: [{ message: { content: id }, finish_reason: 'stop' }], usage: USAGE });
      if (fate === 'hang' || ((fate === 'reset' || fate === 'cut') && !seen.has(id))) {
        seen.add(id);
        echo.broken++;
        if (fate === 'cut') response.write(answer.slice(0, 30), () => response.destroy());
        return fate === 'reset' && request.socket.resetAndDestroy();
      }
      echo.answered.push(id);
      return response.end(answer);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  echo.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return echo;
}

async function start(budgetCalls: number, layout?: GatewayOptions['layout']) {
  const echo = await startEcho();
  const rules = [{ name: 'hard', when: { difficulty: ['hard'] }, route: 'acme/big' }];
  const gateway = await Gateway.start({
    redisUrl: inject('redisUrl'),
    layout,
    providers: { acme: { upstream: echo, provider_batch: false } },
    clients: { app: { budget: { daily_usd: budgetCalls * CALL_DOLLARS } } },
    profiles: { profiles: { auto: { local_model: '*', rules: [...rules, { name: 'rest', route: 'acme/big' }] } } },
  });
  onTestFinished(async () => {
    await gateway.stop();
    const peak = Math.max(...echo.perSecond.values());
    console.log(`${echo.answered.length} answers and ${echo.broken} broken calls, ${peak} a second at the peak`);
    expect(peak, 'calls a second, for this to be a rush').toBeGreaterThan(RUSH_RATE);
  });
  return { echo, gateway };
}

let asked = 0;

/** Callers that each ask again until `goesOn` says no. Returns how often each status came, with 0 for none. */
async function rush(url: string, goesOn: (status: number) => boolean, fateOf = (_number: number) => 'well') {
  const pool = new Pool(url);
  const statuses: Record<number, number> = {};
  const ask = async (): Promise<number> => {
    const id = `<${fateOf(++asked)} ${asked}>`;
    const reply = await pool
      .request({
        method: 'POST',
        path: '/v1/chat/completions',
        headers: { authorization: `Bearer ${keyOf('app')}` },
        body: JSON.stringify(chatLine(id, 'acme/big', FIELDS, id).body),
        signal: id.includes('hang') ? AbortSignal.timeout(asked % 97) : undefined,
      })
      .catch(() => undefined);
    const text = await reply?.body.text();
    if (reply?.statusCode === 200 && !text!.includes(id)) throw new Error(`${id} was answered with ${text}`);
    const status = reply?.statusCode ?? 0;
    statuses[status] = (statuses[status] ?? 0) + 1;
    return status;
  };
  const caller = async () => {
    while (goesOn(await ask()));
  };
  await Promise.all(Array.from({ length: CALLERS }, caller)).finally(() => pool.destroy());
  return statuses;
}

const linesOf = (count: number, model: string) =>
  Array.from({ length: count }, (_, number) => chatLine(`<line ${number}>`, model, FIELDS));

const strays = (output: any[]) =>
  output.filter(({ custom_id, response }) => response.body.choices[0].message.content !== custom_id);

/** What is on record once the fleet has stopped, counted in calls. */
async function spentCalls(gateway: Gateway): Promise<number> {
  for (const process of gateway.processes.toReversed()) expect(await process.stop()).toBe(0);
  return Math.round((await gateway.spent()) / CALL_DOLLARS);
}

test('calls are reset, cut short and abandoned', async () => {
  const { echo, gateway } = await start(1e7);
  const fates = ['reset', 'hang', 'cut', 'hang'];
  const statuses = await rush(
    gateway.url,
    () => echo.answered.length < 30_000,
    (number) => fates[number % 1000] ?? 'well',
  );
  await gateway.idle();
  await until('no call is open', () => echo.open === 0);
  await spentCalls(gateway);
  const decisions = await gateway.decisions();
  const costs = decisions.flatMap(({ attempts = [], cost_usd }) =>
    attempts.map((attempt) => (attempts.length > 1 ? attempt.cost_usd : cost_usd) ?? 0),
  );
  const whole = costs.filter((usd) => usd.toFixed(6) === CALL_DOLLARS.toFixed(6)).length;
  expect([Object.keys(statuses), statuses[200], whole]).toEqual([['0', '200'], whole, echo.answered.length]);
  expect(costs.filter((usd) => usd > 0).length - whole).toBeGreaterThanOrEqual(echo.broken);
  expect(await gateway.spent()).toBeCloseTo(costs.reduce((sum, usd) => sum + usd));
});

test('two processes and a batch spend one budget to its end', async () => {
  const calls = 50_000;
  const second = ['ingress', 'router', 'executor'];
  const { echo, gateway } = await start(calls, [[...second, 'control', 'batcher'], second]);
  const batch = await submit(gateway, linesOf(calls, 'acme/big'));
  await batch.reaches('is under way', () => echo.answered.length > 10_000);
  await Promise.all(gateway.withRole('ingress').map(({ url }) => rush(url, (status) => status === 200)));
  await batch.order('cancel');
  const { output } = await batch.ended();
  await gateway.idle();
  expect(strays(output)).toEqual([]);
  expect(output).toHaveLength(echo.answered.filter((id) => id.includes('line')).length);
  expect(echo.answered.length).toBeLessThanOrEqual(calls);
  expect(echo.answered.length).toBeGreaterThanOrEqual(calls - 1);
  expect(await spentCalls(gateway)).toBe(echo.answered.length);
});

test('a batch stops at its max_usd', async () => {
  const calls = 20_000;
  const { echo, gateway } = await start(1e7);
  const batch = await submit(gateway, linesOf(calls + 100, 'acme/big'), { max_usd: calls * CALL_DOLLARS });
  await batch.reaches('has spent it', ({ paused }) => paused?.code === 'budget_exceeded', 60_000);
  await gateway.idle();
  expect(echo.answered).toHaveLength(calls - 1);
  expect(await spentCalls(gateway)).toBe(calls - 1);
});

test('a batch that is being sorted is paused and resumed, and its process restarted', async () => {
  const { echo, gateway } = await start(1e7);
  const lines = linesOf(50_000, 'auto');
  const batch = await submit(gateway, lines);
  for (const answers of [10_000, 15_000, 20_000]) {
    await until('the batch has gone on', () => echo.answered.length > answers);
    await batch.order('pause');
    await gateway.idle();
    await batch.order('resume');
  }
  await until('the batch has gone on', () => echo.answered.length > 30_000);
  expect(await gateway.processes[0]!.stop()).toBe(0);
  await gateway.restart(gateway.processes[0]!);
  const { output, ids } = await batch.ended(60_000);
  expect(strays(output)).toEqual([]);
  expect([ids.join() === idsOf(lines).join(), output.length]).toEqual([true, lines.length]);
  expect([echo.answered.length, await spentCalls(gateway)]).toEqual([lines.length, lines.length]);
});

test('a process is told to stop', async () => {
  const { echo, gateway } = await start(1e7);
  const statuses = rush(gateway.url, (status) => status === 200);
  await until('the rush is on', () => echo.answered.length > 20_000);
  const spent = await spentCalls(gateway);
  expect([await statuses, spent]).toEqual([{ 0: CALLERS, 200: echo.answered.length }, echo.answered.length]);
});
