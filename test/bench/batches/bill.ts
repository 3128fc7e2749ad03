import { prefixedLines, submit } from '../../support/batches.ts';
import { PROVIDER_KEY } from '../../support/config-folder.ts';
import { startAnthropic } from '../../upstreams/anthropic.ts';
import { startAnthropicDesk } from '../../upstreams/batches/anthropic.ts';
import { run, straightTo, withGateway } from '../scheduling/load.ts';

const OPTIONS = { key: PROVIDER_KEY, script: { tokens: 100 } };
const LINES = prefixedLines(2000, 10, 6000, 'claude/big');

/** One at a time, so that with markers each prefix is written only once. */
async function straight(lines: typeof LINES, marker?: object): Promise<number> {
  const provider = await startAnthropic({ ...OPTIONS, record: false });
  const send = straightTo([provider], '/v1/messages');
  await run(lines, 1, ({ body: { messages, max_tokens } }) => {
    const system = [{ type: 'text', text: messages[0]!.content, cache_control: marker }];
    return send({ model: 'big', max_tokens, system, messages: messages.slice(1) });
  });
  await provider.close();
  return provider.bill.dollars;
}

async function throughTurnout(redisUrl: string, hitRate: number) {
  const desk = Object.assign(await startAnthropicDesk(OPTIONS), { hitRate });
  const providers = { claude: { upstream: desk.live, type: 'anthropic' } };
  const { batch, output } = await withGateway({ redisUrl, providers }, async (gateway) =>
    (await submit(gateway, LINES, { completion_window: '24h' })).ended(300_000),
  ).finally(() => desk.close());
  if (output.length !== LINES.length) throw new Error(`only ${output.length} lines were answered`);

  // The hit rate is known once the first wave is back.
  const first = new Set(desk.batches[0]!.lines.map(({ body }) => JSON.stringify(body).match(/Question (\d+)/)![1]));
  const later = output.filter(({ custom_id }) => !first.has(custom_id));
  return {
    usd: desk.dollars,
    reportedUsd: batch.turnout.cost_usd,
    waves: desk.batches.map(({ lines }) => lines.length),
    live: desk.live.bill.calls,
    onceKnownUsd: later.reduce((sum, { turnout }) => sum + turnout.cost_usd, 0),
    thoseLiveUsd: await straight(
      later.map(({ custom_id }) => LINES[custom_id]!),
      { type: 'ephemeral' },
    ),
  };
}

/** 2,000 lines over ten prefixes of 6,000 tokens, with 100 output tokens each, to Anthropic. */
export async function bill(redisUrl: string) {
  const [straightUsd, markedUsd] = [await straight(LINES), await straight(LINES, { type: 'ephemeral' })];
  const [hits90, hits30] = [await throughTurnout(redisUrl, 0.9), await throughTurnout(redisUrl, 0.3)];
  const met = hits90.usd <= straightUsd / 6 && hits30.onceKnownUsd <= hits30.thoseLiveUsd + 1e-6;
  return { straightUsd, markedUsd, hits90, hits30, timesCheaper: straightUsd / hits90.usd, met };
}
