import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { packagePath } from '../../../../libs/common/package-path.ts';
import { runCli } from '../../../../test/support/run-cli.ts';

const folder = await mkdtemp(join(tmpdir(), 'turnout-eval-'));
afterAll(() => rm(folder, { recursive: true }));

const jsonl = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const run = (args: string[], rows: object[]) =>
  runCli(['eval', ...args, '--config', packagePath('config')], { input: jsonl(rows) });

it('eval labels counts what is right, and what a profile would pay', { timeout: 180_000 }, async () => {
  const { out } = await run(
    ['labels', '-', '--json'],
    [
      {
        prompt: 'Prove that there are infinitely many primes of the form 4k + 3.',
        task: 'math',
        difficulty: 'hard',
        output_tokens: 1e5,
      },
      { text: 'Hello!', task: 'code' },
    ],
  );
  const { task, difficulty, profiles } = JSON.parse(out);
  expect(task).toMatchObject({ rows: 2, accuracy: 0.5, confusion: { code: { chat: 1 } } });
  expect(difficulty).toMatchObject({ rows: 1, accuracy: 1 });
  expect(profiles[0]).toMatchObject({ profile: 'auto', local_share: 0.5, cost_usd: expect.closeTo(1, 3) });
  expect(profiles[2]).toMatchObject({ profile: 'tiers', local_share: 0 });
});

it('eval outcomes scores rows that have no results, in order', { timeout: 180_000 }, async () => {
  const train = join(folder, 'train.jsonl');
  const row = (n: number) => ({
    text: n % 3 ? `Name colour ${n}` : `Integrate x^${n}`,
    weak_ok: n % 3 > 0,
    strong_ok: 0.9,
  });
  await writeFile(train, jsonl(Array.from({ length: 30 }, (_, n) => row(n))));
  const { out } = await run(
    ['outcomes', '--train', train, '--test', '-', '--scores'],
    [{ text: 'Name a colour' }, { text: 'Integrate x^y' }],
  );
  const scores = out.trim().split('\n').map(Number);
  expect(scores).toHaveLength(2);
  expect(scores[1]! - scores[0]!).toBeGreaterThan(0.2);
});

it.each([
  [['outcomes', '--train', '-'], { text: 'a', weak_ok: 7, strong_ok: 1 }, ':1: "weak_ok" must be'],
  [['outcomes', '--train', '-'], { text: 'a', weak_ok: 1, strong_ok: 1 }, 'needs at least 20'],
  [['labels', '-'], { text: 'a', task: 'poetry' }, ':1: "task" must be one of'],
])('%j refuses %j', async (args, row, message) => {
  expect(await run(args, [row])).toMatchObject({ code: 1, err: expect.stringContaining(message) });
});
