import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, readFile, realpath, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../libs/common/package-path.ts';

const INSTALLING = 'Installing dependencies with npm ci\n';
const BUILDING = 'Building Turnout\n';

const GATEWAY = `
  process.once('SIGTERM', () => { console.log('drained'); process.exit(0); });
  console.log(JSON.stringify({ cwd: process.cwd(), args: process.argv.slice(2) }));
  if (process.argv.includes('--stay')) setTimeout(() => {}, 30_000);`;

const lockOf = (version: string) => JSON.stringify({ packages: { '': {}, 'node_modules/library': { version } } });

/** The real script and manifest in a tiny clone, where scripts stand in for the registry and the compilers. */
async function newClone() {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'turnout clone ')));
  onTestFinished(() => rm(root, { recursive: true }));
  const put = async (path: string, text: string | Buffer) => {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text);
    if (path.startsWith('tools/')) await chmod(join(root, path), 0o755);
  };
  for (const path of ['deploy/setup.mjs', 'package.json', 'tsconfig.json']) {
    await put(path, await readFile(packagePath(path)));
  }
  await put('package-lock.json', lockOf('1.0.0'));
  await put('services/cli/main.ts', GATEWAY);
  await put('tools/tsc', '#!/bin/sh\nmkdir -p dist/services/cli; cat services/cli/main.ts > dist/services/cli/main.js');
  await put('tools/esbuild', '#!/bin/sh');
  await put(
    'tools/npm',
    '#!/bin/sh\nmkdir -p node_modules/.bin; cp tools/tsc tools/esbuild node_modules/.bin; cp package-lock.json node_modules/.package-lock.json',
  );
  const env = { PATH: `${join(root, 'tools')}:${process.env.PATH}` };
  const start = async () =>
    (await promisify(execFile)(process.execPath, [join(root, 'deploy/setup.mjs'), 'start'], { env })).stderr;
  return { root, put, start };
}

test('installs and builds only what is missing or stale', async () => {
  const { root, put, start } = await newClone();
  expect(await start()).toBe(INSTALLING + BUILDING);
  expect((await stat(join(root, 'dist/services/cli/main.js'))).mode & 0o100).toBeTruthy();
  await put('libs/new.test.ts', '');
  expect(await start()).toBe('');
  await put('libs/new.ts', '');
  expect(await start()).toBe(BUILDING);
  await put('services/control/console/style.css', '');
  expect(await start()).toBe(BUILDING);
  await put('package-lock.json', lockOf('1.0.1'));
  expect(await start()).toBe(INSTALLING + BUILDING);
});

test('processes that start together install and build once', async () => {
  const { start } = await newClone();
  const said = (await Promise.all([start(), start(), start()])).join('');
  expect(said.replaceAll(/^Waiting for another process.*\n/gm, '')).toBe(INSTALLING + BUILDING);
});

test('does not take a failed build for a good one', async () => {
  const { put, start } = await newClone();
  await start();
  await put('libs/new.ts', '');
  await put('node_modules/.bin/tsc', '#!/bin/sh\nexit 1');
  await expect(start()).rejects.toThrow('The build failed');
  await expect(start()).rejects.toThrow('The build failed');
});

test('never installs into a linked node_modules', async () => {
  const { root, put, start } = await newClone();
  await start();
  await rename(join(root, 'node_modules'), join(root, 'shared'));
  await symlink('shared', join(root, 'node_modules'));
  await put('package-lock.json', lockOf('2.0.0'));
  expect(await start()).toBe(BUILDING);
});

test("npm start passes on arguments, the user's folder and SIGTERM", async () => {
  const { root, start } = await newClone();
  await start();
  const cwd = join(root, 'services');
  const npm = spawn('npm', ['start', '--silent', '--no-update-notifier', '--', '--stay', 'two words'], { cwd });
  onTestFinished(() => void npm.kill());
  expect(JSON.parse(String(await once(npm.stdout, 'data')))).toEqual({ cwd, args: ['serve', '--stay', 'two words'] });
  npm.kill('SIGTERM');
  expect(String(await once(npm.stdout, 'data'))).toBe('drained\n');
});
