import { mkdtemp, readdir, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, it, vi } from 'vitest';
import { contentKey, derived } from './derived-cache.ts';

const VALUES = Float32Array.of(1, 2, 3);
const compute = vi.fn(async () => VALUES);
let cacheDir: string;

beforeEach(async () => {
  compute.mockClear();
  cacheDir = await mkdtemp(join(tmpdir(), 'turnout-derived-'));
  return () => rm(cacheDir, { recursive: true });
});

it('computes once for a key', async () => {
  await derived(cacheDir, 'a', compute);
  expect(await derived(cacheDir, 'a', compute)).toEqual(VALUES);
  expect(compute).toHaveBeenCalledTimes(1);
});

it.each([0, 8])('computes again when the file is cut to %i bytes', async (bytes) => {
  await derived(cacheDir, 'a', compute);
  await truncate(join(cacheDir, 'derived', 'a'), bytes);
  expect(await derived(cacheDir, 'a', compute)).toEqual(VALUES);
});

it('works where it cannot write', async () => {
  await writeFile(join(cacheDir, 'derived'), '');
  expect(await derived(cacheDir, 'a', compute)).toEqual(VALUES);
});

it('keeps a bounded number of files', async () => {
  for (let key = 0; key < 30; key++) await derived(cacheDir, `${key}`, compute);
  expect(await readdir(join(cacheDir, 'derived'))).toHaveLength(24);
});

it('tells apart texts that join to the same string', () => {
  expect(contentKey(['ab', 'c'])).not.toBe(contentKey(['a', 'bc']));
});
