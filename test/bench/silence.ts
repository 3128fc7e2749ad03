// Shows that no hidden five-minute timeout of Node cuts a slow upstream off. It takes as long as the silence.
// Usage: npx tsx test/bench/silence.ts [SECONDS]
import { setTimeout as delay } from 'node:timers/promises';
import { Agent, setGlobalDispatcher } from 'undici';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway, LAYOUTS } from '../support/gateway.ts';
import { startOwnRedis } from '../support/own-redis.ts';
import { startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';

const silenceMs = Number(process.argv[2] ?? 310) * 1000;
// This script's own fetch has the very timeouts that it is looking for.
setGlobalDispatcher(new Agent({ headersTimeout: 0, bodyTimeout: 0 }));

const script = ({ json }: { json: any }) => ({
  hold: json.messages[0].content === 'headers' ? ('headers' as const) : 1,
});
const redis = await startOwnRedis();
const node = await startNode({ preload: ['small'], slots: 8, script });
const provider = await startProvider({ key: PROVIDER_KEY, script });
const env = { TURNOUT_REQUEST_TIMEOUT_SECONDS: '1200', TURNOUT_NODE_SLOTS: '4' };
const providers = { acme: { upstream: provider, timeout_seconds: 1200 } };
const gateways = await Promise.all(
  LAYOUTS.map((layout) => Gateway.start({ redisUrl: redis.url, layout, nodes: [node], providers, env })),
);

async function ask(layout: number, model: string, silentAt: string, stream: boolean) {
  const began = Date.now();
  const text = await (await gateways[layout]!.chat(model, silentAt, { stream })).text();
  const finished = text.includes('"finish_reason":"stop"');
  return {
    layout: LAYOUTS[layout],
    model,
    silentAt,
    stream,
    seconds: Math.round((Date.now() - began) / 1000),
    finished,
  };
}

const asked = gateways.flatMap((_, layout) =>
  ['small', 'acme/big'].flatMap((model) =>
    ['headers', 'body'].flatMap((silentAt) => [false, true].map((stream) => ask(layout, model, silentAt, stream))),
  ),
);
await delay(silenceMs);
node.release();
provider.release();
const rows = await Promise.all(asked);
console.table(rows);
if (rows.some(({ finished }) => !finished)) process.exitCode = 1;
await Promise.all([...gateways.map((gateway) => gateway.stop()), node.close(), provider.close()]);
await redis.stop();
