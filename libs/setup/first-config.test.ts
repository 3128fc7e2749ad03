import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { clientsFileSchema } from '../config/schemas/clients.ts';
import { profilesFileSchema } from '../config/schemas/profiles.ts';
import { readSettings } from '../config/settings.ts';
import { ensureFirstConfig } from './first-config.ts';

async function newSettings() {
  const home = await mkdtemp(join(tmpdir(), 'turnout-first-'));
  onTestFinished(() => rm(home, { recursive: true, force: true }));
  return readSettings({}, { TURNOUT_HOME: home });
}

async function put(path: string, text: string) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

test('writes a valid configuration that classifies and keeps everything local', async () => {
  const settings = await newSettings();
  await put(join(settings.configDir, 'hardware.yaml'), 'gpus: [0]');
  await ensureFirstConfig(settings, () => {});
  const read = async (name: string) => parse(await readFile(join(settings.configDir, name), 'utf8'));

  const { profiles, fingerprint_salt } = profilesFileSchema.parse(await read('profiles.yaml'));
  expect(fingerprint_salt).toMatch(/^[0-9a-f]{32}$/);
  expect(profiles.auto!.rules.some(({ when }) => when.difficulty)).toBe(true);
  expect(new Set(profiles.auto!.rules.map(({ route }) => route))).toEqual(new Set(['local']));
  expect(clientsFileSchema.parse(await read('clients.yaml')).clients).toMatchObject([{ policy: 'local-only' }]);
});

test('makes two different keys that only their owner can read, and reports neither', async () => {
  const settings = await newSettings();
  const report = vi.fn();
  const { clientKey } = await ensureFirstConfig(settings, report);
  const { admin, default: client } = settings.keyFiles;
  expect(await readFile(client, 'utf8')).toBe(`${clientKey}\n`);
  expect(await readFile(admin, 'utf8')).not.toContain(clientKey);
  for (const path of [admin, client]) expect((await stat(path)).mode & 0o777).toBe(0o600);
  expect(report.mock.calls.join()).not.toContain('sk-');
});

test('gives the same key to processes that start together, and to later starts', async () => {
  const settings = await newSettings();
  const [first, ...others] = await Promise.all([1, 2, 3].map(() => ensureFirstConfig(settings, () => {})));
  const report = vi.fn();
  expect([...others, await ensureFirstConfig(settings, report)]).toEqual([first, first, first]);
  expect(report).not.toHaveBeenCalled();
  expect(await readdir(settings.configDir)).toEqual(['clients.yaml', 'profiles.yaml']);
});

test.each(['providers.yaml', 'router/profiles.yaml', 'router.json'])('leaves a folder with %s alone', async (name) => {
  const settings = await newSettings();
  await put(join(settings.configDir, name), '{}');
  await put(settings.keyFiles.default, '\uFEFFmy-own-key\r\n');
  expect(await ensureFirstConfig(settings, () => {})).toEqual({ clientKey: 'my-own-key' });
  expect(await readdir(settings.configDir)).toHaveLength(1);
});

test('goes on when it cannot write', async () => {
  const settings = await newSettings();
  // A file in the folder's place stops root too, which a missing permission does not.
  await put(settings.configDir, '');
  await put(settings.dataDir, '');
  const report = vi.fn();
  expect(await ensureFirstConfig(settings, report)).toEqual({});
  expect(report).toHaveBeenCalledWith(expect.stringContaining(`cannot write ${settings.keyFiles.admin}`));
});
