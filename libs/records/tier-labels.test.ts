import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pruneTierLabels, tierLabelWriter } from './tier-labels.ts';

test('old labels go, and new ones stay', async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'turnout-'));
  onTestFinished(() => rm(dataDir, { recursive: true }));
  const writer = tierLabelWriter(dataDir, console.error);
  writer.append({ time: '', id: 'a', client: 'app', source: 'judge', tier: 'opus' });
  await writer.close();
  const folder = join(dataDir, 'tier-labels');
  const written = await readdir(folder);
  await writeFile(join(folder, '2020-01-01.jsonl'), '');
  await pruneTierLabels(dataDir, 14);
  expect(await readdir(folder)).toEqual(written);
});
