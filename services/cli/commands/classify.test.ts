import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { packagePath } from '../../../libs/common/package-path.ts';
import { cleanEnv, TURNOUT } from '../../../test/support/turnout-process.ts';

function classify(args: string[], input = '') {
  const command = [TURNOUT, 'classify', '--config', packagePath('config'), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { input, env: cleanEnv(), encoding: 'utf8' });
  return { status, stderr, lines: stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : [])) };
}

it('answers every line in order, a bad one too', { timeout: 180_000 }, () => {
  const { status, stderr, lines } = classify(['-'], '{"text":"hello"}\noops\n{"text":"What is 6 times 7?"}\n');
  expect(lines).toMatchObject([
    { task: 'chat' },
    { task: 'unknown' },
    { task: 'math', difficulty: 'easy', tier: 'haiku' },
  ]);
  expect(stderr).toContain('Line 2: not JSON');
  expect(status).toBe(1);
});

it("shows the folder's own examples among the neighbours", () => {
  const { status, lines } = classify([packagePath('config', 'examples.jsonl'), '--neighbors']);
  expect(lines.length).toBeGreaterThan(0);
  for (const { neighbors } of lines) expect(neighbors[0].similarity).toBeCloseTo(1);
  expect(status).toBe(0);
});

it('names a file that is not there', () => {
  expect(classify(['nowhere.jsonl'])).toMatchObject({ status: 1, stderr: expect.stringContaining('nowhere.jsonl') });
});
