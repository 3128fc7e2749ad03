import { setTimeout as sleep } from 'node:timers/promises';
import { nodeEnv } from '../../support/gateway.ts';
import { chat, endless, sum, through, withGateway, withNodes } from './load.ts';

const ANSWER_MS = 400;
const SLOTS = 4;
const MEASURE_MS = 6000;
const NODE = { preload: ['small'], slots: SLOTS, tokenMs: ANSWER_MS / 4, script: { tokens: 4 } };

/** 64 callers, half of them streaming, ask without pause while nodes join, leave, die and hang. */
export function scale(redisUrl: string) {
  return withNodes(8, NODE, (nodes) =>
    withGateway({ redisUrl, nodes: nodes.slice(0, 1) }, async (gateway) => {
      const send = through(gateway);
      let failed = { streams: 0, others: 0 };
      const stops = [true, false].map((stream) =>
        endless(32, async () => {
          if ((await send(chat('small', 'Hello', { stream }))) !== 200) failed[stream ? 'streams' : 'others']++;
        }),
      );
      const phase = async (serving: number, settleMs: number) => {
        await sleep(settleMs);
        const answered = () => sum(nodes, ({ counters }) => counters.answered);
        const [before, from] = [answered(), performance.now()];
        await sleep(MEASURE_MS);
        const ofLinear = (answered() - before) / (((performance.now() - from) / ANSWER_MS) * SLOTS * serving);
        const row = { ofLinear, ...failed };
        failed = { streams: 0, others: 0 };
        return row;
      };

      const rows: Record<string, object> = { 1: await phase(1, 1000) };
      for (const count of [2, 4, 8]) {
        await Promise.all(nodes.slice(count / 2, count).map((node) => gateway.spawn(['executor'], nodeEnv(node))));
        rows[count] = await phase(count, 3000);
      }
      await gateway.processes[7]!.stop();
      rows.leaves = await phase(7, 1000);
      await gateway.processes[6]!.stop('SIGKILL');
      rows.executorDies = await phase(6, 7000);
      await nodes[5]!.close();
      rows.serverDies = await phase(5, 3000);
      nodes[4]!.hang();
      rows.hangs = await phase(4, 32_000);
      await Promise.all(stops.map((stop) => stop()));
      const errors = new Set((await gateway.decisions()).flatMap(({ error }) => error ?? []));
      return { ...rows, afterwards: failed, errors: [...errors] };
    }),
  );
}
