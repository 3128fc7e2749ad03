// Checks the simulated node against real llama-swap and llama-server, and then puts Turnout in front of the real ones.
// Usage: npx tsx test/bench/real-node.ts FIRST.gguf SECOND.gguf
// Both programs must be on PATH. Small models are best, as each is loaded many times on one thread.
import { isDeepStrictEqual } from 'node:util';
import { startOwnRedis } from '../support/own-redis.ts';
import { startReal, startSimulated } from './real-node/nodes.ts';
import { RULES } from './real-node/rules.ts';
import { throughTurnout } from './real-node/through-turnout.ts';

const [first, second] = process.argv.slice(2);
if (!first || !second) throw new Error('Name two GGUF files.');

async function on<T>(start: typeof startSimulated, look: (url: string) => Promise<T>): Promise<T> {
  const node = await start();
  return look(node.url).finally(() => node.close());
}
const real = () => startReal(first, second);

for (const [rule, observe] of Object.entries(RULES)) {
  const [seen, simulated] = [await on(real, observe), await on(startSimulated, observe)];
  const same = isDeepStrictEqual(seen, simulated);
  console.log(same ? 'same   ' : 'DIFFERS', rule, JSON.stringify(same ? seen : { real: seen, simulated }));
  if (!same) process.exitCode = 1;
}

const redis = await startOwnRedis();
console.log('Turnout', await on(real, (url) => throughTurnout(redis.url, url)).finally(() => redis.stop()));
