import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, symlink, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { packagePath } from '../common/package-path.ts';
import { stakesOf } from './emptied.ts';
import { configStamp, loadConfig } from './load.ts';
import { readProviderKey } from './provider-keys.ts';
import { providerSchema } from './schemas/providers.ts';

let dir: string;
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'turnout-config-'));
});
afterEach(() => rm(dir, { recursive: true }));

async function write(file: string, content: string | Buffer) {
  const path = join(dir, file);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
  return path;
}

describe('loadConfig', () => {
  test('the example folder loads with no warning, and survives a trip through JSON', async () => {
    const { config, errors, warnings } = await loadConfig(packagePath('config'), {});
    expect([...errors, ...warnings]).toEqual([]);
    expect(Object.keys(config!.profiles)).toEqual(['auto', 'thrifty', 'tiers']);
    expect(JSON.parse(JSON.stringify(config))).toEqual(config);
  });

  test('a router folder wins, and files left outside it are pointed out', async () => {
    await write('router/profiles.yaml', '\ufeffsensitive_words: [inner]\r\n');
    await write('profiles.yaml', 'sensitive_words: [outer]');
    const { config, warnings } = await loadConfig(dir, {});
    expect(config!.sensitive_words).toEqual(['inner']);
    expect(warnings).toMatchObject([{ file: 'profiles.yaml', fix: 'move it there' }]);
  });

  test('key files become hashes, and a blank one turns its client off', async () => {
    const keyFiles = {
      admin: join(dir, 'absent'),
      default: await write('a', 'letmein\r\n'),
      openWebui: await write('b', '\n'),
    };
    const { config } = await loadConfig(dir, keyFiles);
    const hash = createHash('sha256').update('letmein').digest('hex');
    expect(config!.clients.map((client) => client.key_sha256)).toEqual([hash, undefined]);
    expect(config!.admin_key_sha256).toBeUndefined();
  });

  test.each([
    ['a missing folder', () => undefined, 'gone', /ENOENT/],
    ['a broken link', () => symlink('nowhere', join(dir, 'profiles.yaml')), '.', /ENOENT/],
    ['a folder under the name of a file', () => mkdir(join(dir, 'profiles.yaml')), '.', /not a file/],
    ['a misnamed file', () => write('profiles.yml', 'sensitive_words: [a]'), '.', /not read under this name/],
    ['another encoding', () => write('profiles.yaml', Buffer.from('sensitive_words: [é]', 'latin1')), '.', /UTF-8/],
  ])('%s is an error, not an empty configuration', async (_, prepare, folder, cause) => {
    await prepare();
    expect(await loadConfig(join(dir, folder), {})).toEqual({
      errors: [expect.objectContaining({ cause: expect.stringMatching(cause) })],
      warnings: [],
    });
  });
});

describe('a file that loses its content', () => {
  test.each([
    ['profiles.yaml', 'sensitive_words: [nightjar]', '{}', false],
    ['profiles.yaml', 'profiles: {auto: {local_model: small}}', '# None.', true],
    ['clients.yaml', 'budget: {daily_usd: 1}', '{}', true],
    ['clients.yaml', 'clients: [{name: default, policy: hybrid}]', '{}', true],
    ['providers.yaml', 'providers: {anthropic: {type: anthropic}}', '{}', true],
    ['models.json', '[{"id": "google/gemma"}]', '[]', true],
  ])('%s with %s is cleared by %s, and not by a blank', async (file, text, cleared, mayBeDeleted) => {
    const path = await write(file, text);
    const stakes = stakesOf((await loadConfig(dir, {})).config!);
    const errors = async () => (await loadConfig(dir, {}, {}, stakes)).errors;
    await write(file, '\ufeff\r\n');
    expect(await errors()).toMatchObject([{ file, cause: expect.stringContaining('empty') }]);
    await write(file, cleared);
    expect(await errors()).toEqual([]);
    await rm(path);
    expect(await errors()).toHaveLength(mayBeDeleted ? 0 : 1);
  });

  test('loads if it never had any, with a warning for profiles.yaml', async () => {
    const stakes = stakesOf((await loadConfig(dir, {})).config!);
    for (const file of Object.keys(stakes)) await write(file, '');
    expect(await loadConfig(dir, {}, {}, stakes)).toMatchObject({ errors: [], warnings: [{ file: 'profiles.yaml' }] });
  });
});

describe('configStamp', () => {
  test('changes with a configuration file or a key file, and with nothing else', async () => {
    const keyFiles = { default: join(dir, 'key') };
    const stamps = [await configStamp(dir, keyFiles)];
    for (const file of ['notes.txt', 'clients.yaml', 'key']) {
      await write(file, 'x');
      stamps.push(await configStamp(dir, keyFiles));
    }
    expect(stamps[1]).toBe(stamps[0]);
    expect(new Set(stamps).size).toBe(3);
  });

  test('notices a swapped link to a file of the same size and age', async () => {
    for (const version of ['v1', 'v2']) await utimes(await write(`${version}/profiles.yaml`, `# ${version}`), 1, 1);
    await symlink('v1', join(dir, '..data'));
    await symlink('..data/profiles.yaml', join(dir, 'profiles.yaml'));
    const before = await configStamp(dir, {});
    await symlink('v2', join(dir, '..next'));
    await rename(join(dir, '..next'), join(dir, '..data'));
    expect(await configStamp(dir, {})).not.toBe(before);
  });
});

describe('readProviderKey', () => {
  const provider = providerSchema.parse({ type: 'anthropic', key_env: 'MINE' });

  test("tries the file, our variable, the named variable and the maker's, in that order", async () => {
    const read = (env: Record<string, string>) => readProviderKey(dir, 'my-ai', provider, env);
    expect(await read({})).toBeUndefined();
    expect(await read({ ANTHROPIC_API_KEY: 'usual', MINE: '' })).toBe('usual');
    expect(await read({ ANTHROPIC_API_KEY: 'usual', MINE: 'named' })).toBe('named');
    expect(await read({ MINE: 'named', TURNOUT_KEY_MY_AI: 'ours' })).toBe('ours');
    await write('router/keys/my-ai', '\ufefffile\r\n');
    expect(await read({ TURNOUT_KEY_MY_AI: 'ours' })).toBe('file');
  });

  test("a maker's key goes to no other host", async () => {
    const proxy = { ...provider, base_url: 'https://api.anthropic.com.example.org' };
    expect(await readProviderKey(dir, 'anthropic', proxy, { ANTHROPIC_API_KEY: 'usual' })).toBeUndefined();
  });

  test('a file that holds more than a key is refused', async () => {
    await write('keys/p', '# my key\nabc\n');
    await expect(readProviderKey(dir, 'p', provider, {})).rejects.toThrow(/second line/);
  });
});
