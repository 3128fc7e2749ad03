import { setTimeout as sleep } from 'node:timers/promises';
import { chat, endless, numbers, run, through, withGateway } from '../scheduling/load.ts';
import { running, words } from './rules.ts';

const MAX_WAIT_SECONDS = 5;

/** What llama-swap alone gets wrong: mixed models, a starved model, and an overflowing pool. */
export function throughTurnout(redisUrl: string, url: string) {
  return withGateway({ redisUrl, nodes: [{ url }] }, async (gateway) => {
    const send = through(gateway);
    const ask = (model: string, text = 'Hi', max_tokens = 2) =>
      send(chat(model, text, { max_tokens, ignore_eos: true }));
    await sleep(3000);
    const loadedByProbes = await running(url);

    const mixed = await run(numbers(60), 60, (n) => ask('ab'[n % 2]!));
    const loads = await gateway.metric('node_swaps_total');
    const pool = await run(numbers(4), 4, (n) => ask('pooled', words(60, `${n}`), 80));

    const scheduling = { max_wait_seconds: MAX_WAIT_SECONDS };
    await gateway.configure({ profiles: { scheduling, profiles: { auto: { local_model: 'a' } } } });
    await ask('a');
    const stop = endless(12, () => ask('a'));
    await sleep(1000);
    const starved = await run(['b'], 1, ask);
    await stop();

    const refusedCalls = await gateway.metric('upstream_calls_total', { result: 'rate_limited' });
    const errors = new Set((await gateway.decisions()).flatMap(({ error }) => error ?? []));
    return { errors, loadedByProbes, mixed: { ...mixed, loads }, pool, starved, refusedCalls };
  });
}
