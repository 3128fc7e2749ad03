import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { until } from '../../test/support/until.ts';
import { conversationMeter, utcDay } from '../pricing/meters.ts';
import { JournalReader } from '../records/journal.ts';
import { partsOf } from '../records/tally.ts';
import { createLog } from '../telemetry/log.ts';
import { Ledger } from './ledger.ts';
import { Link } from './link.ts';

test('of very many conversations the cheapest are forgotten, and a runaway is not', async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'turnout-'));
  const link = await Link.open(inject('redisUrl'), { redisPrefix: dataDir, leaseMs: 60_000 }, createLog('silent'));
  const ledger = new Ledger(link, dataDir);
  onTestFinished(() => link.close().then(() => rm(dataDir, { recursive: true })));
  const spend = async (id: string, nanos: number) => {
    const meter = conversationMeter({ name: 'app', budget: { conversation_usd: 1 } }, id, utcDay(Date.now()));
    const hold = await ledger.hold(
      { meters: [meter], least: nanos, most: nanos },
      new AbortController().signal,
      () => {},
    );
    if (hold.kind === 'held') hold.settle({ nanos });
    return hold.kind;
  };

  await spend('runaway', 1e9);
  for (let wave = 0; wave < 22; wave++)
    await Promise.all(Array.from({ length: 500 }, (_, n) => spend(`${wave}-${n}`, 1000)));
  const { redis, keys } = link.store;
  await until('Redis holds fewer', async () => (await redis.keys(keys.meter('*'))).length <= 10_000);
  expect(await spend('runaway', 1000)).toBe('spent');

  await ledger.close();
  const parts = partsOf((await new JournalReader(dataDir).catchUp()).tally);
  expect(parts.length).toBeLessThanOrEqual(10_000);
  expect(parts.some(({ meter }) => meter.endsWith('/runaway'))).toBe(true);
});
