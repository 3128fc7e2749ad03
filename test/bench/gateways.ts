// Turnout beside other gateways and the upstream alone, on one simulated upstream that answers at once.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Command } from 'commander';
import { packagePath } from '../../libs/common/package-path.ts';
import type { Gateway } from '../support/gateway.ts';
import { startOwnRedis } from '../support/own-redis.ts';
import { CASES, type Case, STREAM_CHUNKS } from './gateways/cases.ts';
import { type Contender, checkAnswer, openLoad, type Run } from './gateways/load.ts';
import { asContender, runBatch, startTurnout } from './gateways/turnout.ts';

const WARM_UP_SECONDS = 5;

function readPeer(text: string): Contender {
  const [url, fragment] = text.split('#');
  const fields = new URLSearchParams(fragment);
  const named = fields.get('model') ?? 'big';
  return {
    name: fields.get('name') ?? new URL(url!).host,
    url: url!,
    headers: fields.getAll('header'),
    models: { named, auto: named, translated: fields.get('translated') ?? undefined },
  };
}

const command = new Command('npm run bench --')
  .argument('[cases...]', `any of ${Object.keys(CASES).join(', ')}`, Object.keys(CASES))
  .option(
    '--peer <url>',
    'another gateway, as URL/v1#name=N&model=M&translated=M&header=K:V; may be repeated',
    (text, peers: Contender[]) => [...peers, readPeer(text)],
    [],
  )
  .option('--upstream-port <port>', 'where the peers expect the upstream, on 127.0.0.1', '18900')
  .option('--seconds <n>', 'the length of one run', Number, 5)
  .option('--rounds <n>', 'runs of each case; the median counts', Number, 3)
  .option('--lines <n>', 'the size of a batch', Number, 100_000)
  .parse();
const options = command.opts();
const names: string[] = command.processedArgs[0];
for (const name of names) if (!CASES[name]) command.error(`There is no case ${name}. See --help.`);

function figureOf({ measure }: Case, { requests, failed, seconds, medianMs }: Run): number {
  if (measure === 'median ms') return medianMs!;
  return ((requests - failed) / seconds) * (measure === 'chunks/s' ? STREAM_CHUNKS : 1);
}

async function compare(which: Case, gateway: Gateway, others: Contender[]): Promise<void> {
  const load = await openLoad(gateway.home);
  const turnout = asContender(gateway);
  const runs = new Map(
    [turnout, ...others].filter(({ models }) => models[which.model]).map((one) => [one, [] as Run[]]),
  );
  for (const contender of runs.keys()) {
    await checkAnswer(contender, which);
    await load(contender, which, contender === alone ? 1 : WARM_UP_SECONDS);
  }
  // They take turns, so that a slow minute of the machine falls on all alike.
  for (let round = 0; round < options.rounds; round++) {
    for (const [contender, own] of runs) {
      const batched = which.shape === 'batch' && contender === turnout;
      const model = contender.models[which.model]!;
      own.push(await (batched ? runBatch(gateway, model, options.lines) : load(contender, which, options.seconds)));
    }
  }
  let ours: number | undefined;
  for (const [{ name }, own] of runs) {
    const run = own.toSorted((a, b) => figureOf(which, a) - figureOf(which, b))[own.length >> 1]!;
    const figure = figureOf(which, run);
    ours ??= figure;
    const cells = [
      which.title,
      name,
      `${figure.toLocaleString('en', { maximumSignificantDigits: 3 })} ${which.measure}`,
      `${(ours / figure).toFixed(2)}x`,
      Math.round((run.cpuMs * 1000) / run.requests),
      own.reduce((sum, { failed }) => sum + failed, 0),
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
}

const upstream = fork(packagePath('test/bench/gateways/upstream.ts'), [options.upstreamPort]);
const upstreamUrl = `http://127.0.0.1:${(await once(upstream, 'message'))[0]}`;
const alone = readPeer(`${upstreamUrl}/v1#name=The upstream alone`);
const others = [...options.peer, alone];
const redis = await startOwnRedis();
console.log('| Case | Gateway | Figure | Turnout to it | CPU µs a request | Failed |\n|---|---|--:|--:|--:|--:|');
try {
  for (const which of names.map((name) => CASES[name]!)) {
    const gateway = await startTurnout(redis.url, upstreamUrl, which.split === true);
    await compare(which, gateway, others).finally(() => gateway.stop());
  }
} finally {
  upstream.kill();
  await redis.stop();
}
