import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSettings } from '../../libs/config/settings.ts';
import { type PrivateRedis, startRedis } from '../../libs/setup/redis.ts';

/** A Redis that nobody else uses, for a run that measures it or goes on outside the suite. */
export async function startOwnRedis(): Promise<PrivateRedis> {
  const dataDir = await mkdtemp(join(tmpdir(), 'turnout-'));
  const { url, stop } = await startRedis({ ...readSettings({}, process.env), dataDir }, console.log);
  return { url, stop: () => stop().finally(() => rm(dataDir, { recursive: true })) };
}
