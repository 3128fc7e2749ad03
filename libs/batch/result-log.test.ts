import { mkdtemp, rm, stat, truncate } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BatchFolder } from './folder.ts';
import { ResultLog } from './result-log.ts';
import type { Count } from './totals.ts';

const count: Count = ['succeeded', 'acme/big', 5, 10, false, 1, 0, 1];

test("a torn record is forgotten, and a line's first result stands across holders of the lease", async () => {
  const folder = new BatchFolder(await mkdtemp(join(tmpdir(), 'turnout-')));
  onTestFinished(() => rm(folder.dir, { recursive: true }));
  const write = async (lease: number, results: Record<number, string>) => {
    const log = await ResultLog.open(folder, lease, 3);
    for (const [line, text] of Object.entries(results)) log.add(Number(line), { text, count });
    await log.sync();
    await log.close();
  };

  await write(1, { 0: 'first', 1: 'torn' });
  await truncate(folder.path('results.1'), (await stat(folder.path('results.1'))).size - 2);
  await write(2, { 0: 'second', 1: 'again' });

  const log = await ResultLog.open(folder, 3, 3);
  expect((await log.read([1, 0])).map(String)).toEqual(['again', 'first']);
  expect([log.has(2), log.totals.routes['acme/big']]).toEqual([false, { lines: 2, nanos: 10, listNanos: 20 }]);
  await log.close();
});
