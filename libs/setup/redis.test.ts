import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { packagePath } from '../common/package-path.ts';
import { readSettings } from '../config/settings.ts';
import { startRedis } from './redis.ts';
import { isListening } from './socket-folder.ts';

async function newSettings(subfolder = '') {
  const root = await mkdtemp(join(tmpdir(), 'turnout-redis-'));
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  return { dataDir: join(root, subfolder), programsDir: readSettings({}, process.env).programsDir };
}

async function start(settings, report = (_line: string) => {}) {
  const server = await startRedis(settings, report);
  onTestFinished(server.stop);
  return { ...server, client: clientOf(server.url) };
}

function clientOf(url: string) {
  const client = new Redis(url, { lazyConnect: true, retryStrategy: () => 20, maxRetriesPerRequest: null });
  onTestFinished(() => client.disconnect());
  return client.on('error', () => {});
}

async function pidOf(client: Redis) {
  return Number(/process_id:(\d+)/.exec(await client.info('server'))![1]);
}

/** Another process that owns a Redis, leads its own process group as a shell's job does, and ignores Ctrl-C. */
async function startOwner(settings) {
  const script = `
    import { startRedis } from './libs/setup/redis.ts';
    process.on('SIGINT', () => console.log('draining'));
    console.log((await startRedis(${JSON.stringify(settings)}, () => {})).url);`;
  const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
    cwd: packagePath(),
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void owner.kill('SIGKILL'));
  const url = String(await once(owner.stdout, 'data')).trim();
  return { owner, url, client: clientOf(url) };
}

test('is durable, never evicts, and is closed to other users and hosts', async () => {
  const settings = await newSettings();
  const { client } = await start(settings);
  const setting = async (name: string) => Object.values((await client.config('GET', name)) as object).at(-1);
  expect(await Promise.all(['appendonly', 'maxmemory-policy', 'port'].map(setting))).toEqual([
    'yes',
    'noeviction',
    '0',
  ]);
  expect((await stat(join(settings.dataDir, 'redis'))).mode & 0o777).toBe(0o700);
});

test.each([
  ['a plain', ''],
  ['a deep', 'deep/'.repeat(40)],
  ['an oddly named', `Zoë's "data" #1 ?50%`],
])('keeps its data across starts in %s folder', async (_kind, subfolder) => {
  const settings = await newSettings(subfolder);
  const first = await start(settings);
  await first.client.set('spent', '42');
  await first.stop();
  expect(await isListening(first.url)).toBe(false);
  expect(await (await start(settings)).client.get('spent')).toBe('42');
});

test('comes back at the same address after it is killed', async () => {
  const lines: string[] = [];
  const { client } = await start(await newSettings(), (line) => lines.push(line));
  await client.set('spent', '42');
  process.kill(await pidOf(client), 'SIGKILL');
  await once(client, 'close');
  expect(await client.get('spent')).toBe('42');
  expect(lines).toEqual([expect.stringContaining('ended with SIGKILL')]);
});

test('gives a data folder to one of several gateways that start at once', async () => {
  const settings = await newSettings();
  const starts = await Promise.allSettled([1, 2, 3].map(() => start(settings)));
  const refusals = starts.flatMap((result) => (result.status === 'rejected' ? [result.reason.message] : []));
  expect(refusals).toEqual(Array(2).fill(expect.stringContaining('Another Turnout is using the data folder')));
});

test('outlives Ctrl-C but not a killed gateway, and loses nothing', async () => {
  const settings = await newSettings();
  const { owner, url, client } = await startOwner(settings);
  const pid = await pidOf(client);
  process.kill(-owner.pid!, 'SIGINT');
  await once(owner.stdout, 'data');
  await expect(start(settings)).rejects.toThrow('Another Turnout');
  await client.set('spent', '42');
  expect(await pidOf(client)).toBe(pid);

  owner.kill('SIGKILL');
  await vi.waitFor(async () => expect(await isListening(url)).toBe(false), 10_000);
  expect(await (await start(settings)).client.get('spent')).toBe('42');
});

test('waits out the Redis of a killed gateway instead of sharing its files', async () => {
  const settings = await newSettings();
  const { owner, client } = await startOwner(settings);
  await client.set('spent', '42');
  const orphanPid = await pidOf(client);
  process.kill(orphanPid, 'SIGSTOP');
  owner.kill('SIGKILL');
  await once(owner, 'exit');

  const report = vi.fn(() => void process.kill(orphanPid, 'SIGCONT'));
  const next = await start(settings, report);
  expect(report).toHaveBeenCalledWith(expect.stringContaining('left running'));
  expect(await pidOf(next.client)).not.toBe(orphanPid);
  expect(await next.client.get('spent')).toBe('42');
});

test("passes on Redis's reason when it cannot start, and frees the folder", async () => {
  const settings = await newSettings();
  const files = join(settings.dataDir, 'redis', 'appendonlydir');
  await mkdir(files, { recursive: true });
  await writeFile(join(files, 'appendonly.aof.manifest'), 'damaged\n');
  await expect(start(settings)).rejects.toThrow(/exit code 1.*manifest/s);
  await rm(files, { recursive: true });
  expect(await (await start(settings)).client.ping()).toBe('PONG');
});
