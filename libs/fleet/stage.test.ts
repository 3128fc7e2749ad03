import { randomUUID } from 'node:crypto';
import { expect, inject, it, onTestFinished } from 'vitest';
import { createLog } from '../telemetry/log.ts';
import { Link } from './link.ts';
import { Stage } from './stage.ts';

const settings = { redisPrefix: `test-${randomUUID().slice(0, 8)}`, leaseMs: 5000 };
const log = createLog('silent');

async function member() {
  const link = await Link.open(inject('redisUrl'), settings, log);
  const stage = new Stage<string, number>('router', link);
  onTestFinished(() => stage.stop().then(() => link.close()));
  return stage;
}

it("a job that fails in another process is its caller's error, and the next job is served", async () => {
  const [owner, worker] = [await member(), await member()];
  onTestFinished(await worker.serve(async (items) => items.map((item) => JSON.parse(item))));
  const { signal } = new AbortController();
  await expect(owner.call('broken', signal)).rejects.toMatchObject({ problem: { status: 500 } });
  expect(await owner.call('7', signal)).toBe(7);
});

it('a broken REDIS_URL is named without its password', async () => {
  await expect(Link.open('redis://:pass/word@127.0.0.1', settings, log)).rejects.toThrow(/^REDIS_URL(?!.*pass\/)/);
});
