import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from '../../support/seeded.ts';
import { until } from '../../support/until.ts';
import { chat, endless, numbers, run, type Send, straightTo, sum, through, withGateway, withNodes } from './load.ts';

const SLOTS = 4;
const ANSWER_MS = 100;
const LOAD_ANSWERS = 20;
const LOAD_MS = LOAD_ANSWERS * ANSWER_MS;
const MODELS = ['a', 'b', 'c'];
const NODE = { models: MODELS, slots: SLOTS, loadMs: LOAD_MS, tokenMs: ANSWER_MS / 2, script: { tokens: 2 } };

/** Without a Redis, it is the baseline. */
export function swaps(size: { nodes: number; requests: number; answerMs: number }, redisUrl?: string) {
  const random = seeded(Number(process.env.SEED ?? 1));
  const models = numbers(size.requests).map(() => MODELS[Math.floor(random() * MODELS.length)]!);
  const loadMs = LOAD_ANSWERS * size.answerMs;
  const boundSeconds = ((size.requests * size.answerMs) / (size.nodes * SLOTS) + loadMs) / 1000;
  return withNodes(size.nodes, { ...NODE, loadMs, tokenMs: size.answerMs / 2 }, async (nodes) => {
    const load = (send: Send) => run(models, 64, (model) => send(chat(model)));
    const { seconds, failed } = await (redisUrl
      ? withGateway({ redisUrl, nodes }, (gateway) => load(through(gateway)))
      : load(straightTo(nodes)));
    return { seconds, timesBound: seconds / boundSeconds, loads: sum(nodes, ({ counters }) => counters.loads), failed };
  });
}

export function starvation(redisUrl: string) {
  const maxWaitMs = 3000;
  const profiles = { scheduling: { max_wait_seconds: maxWaitMs / 1000 } };
  return withNodes(1, { ...NODE, preload: ['a'] }, (nodes) =>
    withGateway({ redisUrl, nodes, profiles }, async (gateway) => {
      const send = through(gateway);
      const stop = endless(16, () => send(chat('a')));
      await sleep(1000);
      const askedAt = performance.now();
      let startedAt = 0;
      nodes[0]!.script = ({ json }) => {
        if (json.model === 'b') startedAt = performance.now();
        return NODE.script;
      };
      await send(chat('b'));
      await stop();
      return { boundMs: maxWaitMs + ANSWER_MS + LOAD_MS, waitedMs: startedAt - askedAt };
    }),
  );
}

export function fairness(redisUrl: string) {
  const clients = { app: {}, other: {}, heavy: { weight: 3 } };
  return withNodes(1, { ...NODE, preload: ['a'], record: true }, ([node]) =>
    withGateway({ redisUrl, nodes: [node!], clients }, async (gateway) => {
      const send = through(gateway);
      const flood = (client: string, count: number) => {
        for (let n = 0; n < count; n++) send(chat('a', client), client).catch(() => undefined);
      };
      const senders = (from: number) => node!.calls.slice(from).map(({ json }) => json.messages[0].content);
      for (let n = 0; n < 55; n++) {
        flood('app', 100);
        await sleep(20);
      }
      await until('5,000 are waiting', async () => (await gateway.metric('lane_waiting_requests')) >= 5000);

      const before = node!.calls.length;
      await send(chat('a', 'other'), 'other');
      const startsBeforeIt = senders(before).indexOf('other');

      flood('heavy', 500);
      await sleep(1000);
      const from = node!.calls.length;
      await node!.arrived(from + 400);
      const heavy = senders(from)
        .slice(0, 400)
        .filter((client) => client === 'heavy').length;
      return { startsBeforeIt, allowed: 2 * SLOTS, ratioForWeights3To1: heavy / (400 - heavy) };
    }),
  );
}
