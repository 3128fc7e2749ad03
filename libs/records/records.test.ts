import { appendFile, cp, mkdir, mkdtemp, readdir, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { rotateDecisions } from '../accounts/segments.ts';
import { packagePath } from '../common/package-path.ts';
import { openDataFolder } from './format.ts';
import { JournalReader } from './journal.ts';
import { LineWriter } from './line-writer.ts';
import { addEntry, type JournalEntry, partsOf } from './tally.ts';
import { importUsage, writeUsage } from './usage-file.ts';

let dir: string;
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'turnout-'));
  return () => rm(dir, { recursive: true });
});

async function usage(reader = new JournalReader(dir)) {
  await writeUsage(dir, (await reader.catchUp()).tally);
  return JSON.parse(await readFile(join(dir, 'usage.json'), 'utf8')).days;
}

// Every later release must open this folder, so it is never edited. A new format gets a folder beside it.
describe('a data folder in format 1', () => {
  const SPEND = { '2026-12-31': { app: 1.5 }, '2027-01-01': { app: 0.08, laptop: 0.004 } };
  beforeEach(() => cp(packagePath('test/fixtures/data-format-1'), dir, { recursive: true }));

  it('opens with all of its spend, past torn lines, and imports nothing again', async () => {
    await openDataFolder(dir);
    expect(await importUsage(dir, dir)).toBeUndefined();
    expect(await usage()).toEqual(SPEND);
  });

  it.each(['', '{"offsets":{"imp'])('has the same spend if its summary is %j', async (summary) => {
    await writeFile(join(dir, 'journal/summary.json'), summary);
    expect(await usage()).toEqual(SPEND);
  });

  it('counts a line once it is whole, and once only', async () => {
    const reader = new JournalReader(dir);
    await reader.catchUp();
    const rest = 'me":1,"owner":"c3","meters":["2027-01-02/client/app"],"nanos":2000000000}\n';
    await appendFile(join(dir, 'journal/2027-01-01.a1a1a1a1a1a1.jsonl'), rest);
    await reader.catchUp();
    await reader.save('2026-01-01');
    for (const each of [reader, undefined]) expect(await usage(each)).toEqual({ ...SPEND, '2027-01-02': { app: 2 } });
  });

  it('forgets old days and their files, but not the month that they count towards', async () => {
    const reader = new JournalReader(dir);
    const { tally } = await reader.catchUp();
    await reader.save('2027-01-02');
    expect(await readdir(join(dir, 'journal'))).toEqual(['imported.jsonl', 'summary.json']);
    expect(partsOf(tally).map(({ meter }) => meter)).toEqual(['2027-01/client/app', '2027-01/client/laptop']);
  });
});

it('refuses a data folder of a later format', async () => {
  await writeFile(join(dir, 'format'), '2\n');
  await expect(openDataFolder(dir)).rejects.toThrow(/format 2.*Upgrade/);
});

it('says so if the data folder cannot be made', async () => {
  await writeFile(join(dir, 'file'), '');
  await expect(openDataFolder(join(dir, 'file'))).rejects.toThrow(/data folder .*--data/);
});

it('refuses a broken usage.json rather than start from zero, and imports it once it is mended', async () => {
  await writeFile(join(dir, 'usage.json'), '{"days": {"2027-01-01": {"app": 0.');
  await expect(importUsage(dir, dir)).rejects.toThrow(/Cannot import/);
  await writeFile(join(dir, 'usage.json'), '\ufeff{"days": {"2027-01-01": {"app": 0.25}}}\r\n');
  await importUsage(dir, dir);
  expect(await usage()).toEqual({ '2027-01-01': { app: 0.25 } });
});

it.each([
  ['died', 1, 50],
  ['was only paused', 3, 10],
])('an owner that %s is charged the same in any order of entries', (_, time, nanos) => {
  const entries: JournalEntry[] = [
    { kind: 'settled', time, owner: 'a', meters: ['m'], nanos: 10 },
    { kind: 'lapsed', time: 2, owner: 'a', parts: { m: 50 } },
  ];
  for (const order of [entries, entries.toReversed()]) {
    const tally = {};
    for (const entry of order) addEntry(tally, entry);
    expect(partsOf(tally)).toMatchObject([{ nanos }]);
  }
});

it('keeps the lines that the disk refuses, and writes them in order once it can', async () => {
  const path = join(dir, 'lines');
  await mkdir(path);
  const onError = vi.fn();
  const writer = new LineWriter(() => path, { durable: true, onError });
  writer.append(1);
  await vi.waitUntil(() => onError.mock.calls.length > 0, 10_000);
  await rm(path, { recursive: true });
  writer.append(2);
  await writer.close();
  expect(await readFile(path, 'utf8')).toBe('1\n2\n');
});

it('rotates the decision log at 50 MiB', async () => {
  const path = join(dir, 'decisions.jsonl');
  await writeFile(path, '{}\n');
  await rotateDecisions(dir);
  await truncate(path, 50 * 2 ** 20);
  await rotateDecisions(dir);
  expect((await readdir(dir)).filter((name) => name.startsWith('decisions.'))).toEqual(['decisions.jsonl.1']);
});
