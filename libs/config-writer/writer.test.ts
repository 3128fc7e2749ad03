import { chmod, lstat, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import type { Draft } from './draft.ts';
import { rewriteExamples } from './rewrite-examples.ts';
import { ConfigWriter } from './writer.ts';

let dir: string;
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'turnout-writer-'));
});
afterEach(() => rm(dir, { recursive: true, force: true }));

const newWriter = () =>
  new ConfigWriter(
    { configDir: dir, dataDir: dir, keyFiles: {} as never },
    { stamp: '', publish: async () => {} },
    { info: () => {} },
  );
const addWord = (word: unknown) => (draft: Draft) =>
  draft.edit<any>('profiles.yaml', {}, (file) => ({ sensitive_words: [...(file.sensitive_words ?? []), word] }));
const profiles = () => readFile(join(dir, 'profiles.yaml'), 'utf8');

test('an edit that is saved meanwhile is not overwritten', async () => {
  const change = newWriter().change('', async (draft) => {
    await addWord('ours')(draft);
    await writeFile(join(dir, 'profiles.yaml'), 'sensitive_words: [theirs]\n');
  });
  await expect(change).rejects.toMatchObject({ problem: { status: 409 } });
  expect(await profiles()).toBe('sensitive_words: [theirs]\n');
});

test('writers that do not know of each other lose nothing', async () => {
  await Promise.all([...'abcdef'].map((word) => newWriter().change('', addWord(word))));
  expect((await profiles()).match(/- \w/g)).toHaveLength(6);
});

test('a change that is refused leaves no file, not even a key', async () => {
  const change = newWriter().change('', async (draft) => {
    await draft.putSecret('keys/acme', 'secret');
    await addWord({})(draft);
  });
  await expect(change).rejects.toMatchObject({ problem: { status: 422 } });
  expect(await readdir(dir)).toEqual([]);
});

test('a link stays a link, and its file keeps its permissions', async () => {
  await writeFile(join(dir, 'real'), '', { mode: 0o640 });
  await symlink('real', join(dir, 'profiles.yaml'));
  await newWriter().change('', addWord('ours'));
  expect(await profiles()).toContain('ours');
  expect((await lstat(join(dir, 'profiles.yaml'))).isSymbolicLink()).toBe(true);
  expect((await stat(join(dir, 'real'))).mode & 0o777).toBe(0o640);
});

test('a large file, which is handled in a thread, keeps its comments too', async () => {
  const text = `sensitive_words:\n${Array.from({ length: 4000 }, (_, n) => `  - word-${n} # number ${n}\n`).join('')}`;
  await writeFile(join(dir, 'profiles.yaml'), text);
  await newWriter().change('', addWord('ours'));
  expect(await profiles()).toBe(`${text}  - ours\n`);
});

test('a read-only folder is refused in words', async () => {
  await chmod(dir, 0o555);
  // Root may write anywhere.
  const isRoot = process.geteuid?.() === 0;
  if (isRoot) process.seteuid!(65_534);
  const change = newWriter()
    .change('', addWord('ours'))
    .finally(() => isRoot && process.seteuid!(0));
  await expect(change).rejects.toThrow('read-only');
});

test('a comment among the examples stays above its example', () => {
  const [a, b] = ['a', 'b'].map((text) => ({ text, task: 'chat', difficulty: 'easy' }) as const);
  const text = `# All.\n${JSON.stringify(a)}\n# About b.\n${JSON.stringify(b)}\n`;
  expect(rewriteExamples(text, [b!, a!])).toBe(`# All.\n# About b.\n${JSON.stringify(b)}\n${JSON.stringify(a)}\n`);
});
