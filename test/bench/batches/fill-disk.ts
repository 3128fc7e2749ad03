// Run by disk-full.ts, on its small disk. Fills that disk while a batch writes results, and then makes room.
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chatLine, idsOf, submit } from '../../support/batches.ts';
import { PROVIDER_KEY } from '../../support/config-folder.ts';
import { startProvider } from '../../upstreams/provider.ts';
import { withGateway, withNodes } from '../scheduling/load.ts';

const LINES = 2000;
const [redisUrl, ballast] = [process.argv[2]!, join(process.env.SMALL_DISK!, 'ballast')];
const script = { tokens: 20, delayMs: 20 };
const provider = await startProvider({ key: PROVIDER_KEY, record: false, script });
const providers = { acme: { upstream: provider, concurrency: 8 } };

const figures = await withNodes(1, { preload: ['small'], slots: 8, script }, (nodes) =>
  withGateway({ redisUrl, nodes, providers, clients: { app: { budget: { daily_usd: 10 } } } }, async (gateway) => {
    const calls = () => provider.bill.calls + nodes[0]!.counters.answered;
    const lines = Array.from({ length: LINES }, (_, n) => chatLine(n, n % 2 ? 'small' : 'acme/big'));
    const job = await submit(gateway, lines);
    await job.reaches('is under way', ({ succeeded }) => succeeded > 100);
    await writeFile(ballast, Buffer.alloc(64 * 2 ** 20)).catch((error) => {
      if (error.code !== 'ENOSPC') throw error;
    });
    const { paused } = (await job.reaches('pauses', ({ paused }) => paused?.code === 'disk_full')).turnout;
    await sleep(1000);
    const before = calls();
    await sleep(3000);
    const sentWhilePaused = calls() - before;

    await rm(ballast);
    const { output } = await job.ended(120_000);
    const exactlyOnce = idsOf(output).join() === idsOf(lines).join();
    return {
      paused,
      sentWhilePaused,
      exactlyOnce,
      repeated: calls() - LINES,
      met: exactlyOnce && sentWhilePaused === 0,
    };
  }),
).finally(() => provider.close());
console.log(JSON.stringify(figures));
