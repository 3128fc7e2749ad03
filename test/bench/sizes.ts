// How time and memory grow with each kind of input, and how long small requests wait meanwhile. It needs Linux.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Argument, Command } from 'commander';
import { packagePath } from '../../libs/common/package-path.ts';
import { startOwnRedis } from '../support/own-redis.ts';
import { startTurnout } from './gateways/turnout.ts';
import { batches } from './sizes/batches.ts';
import { HEADER, runSection } from './sizes/bench.ts';
import { bodies, histories } from './sizes/bodies.ts';
import { replies } from './sizes/replies.ts';
import { clients, examples, rules } from './sizes/settings.ts';
import { start } from './sizes/start.ts';

const SECTIONS = { bodies, histories, replies, batches, clients, rules, examples, start };
const NAMES = Object.keys(SECTIONS);

const command = new Command('npx tsx test/bench/sizes.ts')
  .addArgument(new Argument('[sections...]').choices(NAMES).default(NAMES))
  .option('--only <pattern>', 'time only the rows whose work and size match', '')
  .parse();

const upstream = fork(packagePath('test/bench/gateways/upstream.ts'), ['0']);
const upstreamUrl = `http://127.0.0.1:${(await once(upstream, 'message'))[0]}`;
const redis = await startOwnRedis();
console.log(HEADER);
try {
  for (const name of command.processedArgs[0] as (keyof typeof SECTIONS)[]) {
    const gateway = await startTurnout(redis.url, upstreamUrl, false);
    await runSection(SECTIONS[name], { gateway, upstreamUrl }, new RegExp(command.opts().only)).finally(() =>
      gateway.stop(),
    );
  }
} finally {
  upstream.kill();
  await redis.stop();
}
