import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { command } from './check.ts';

test.each([
  [
    'a valid folder',
    'providers: {p: {type: openai, base_url: "https://a.example"}}',
    '.',
    0,
    /keys\/p: no key.*is valid/s,
  ],
  ['an invalid folder', 'providers:\n  p: {type: opnai}', '.', 1, /error: providers\.yaml:2: .*did you mean openai/],
  ['a missing folder', '', 'gone', 2, /There is no folder/],
])('check reports %s', async (_, providers, folder, exitCode, message) => {
  const dir = await mkdtemp(join(tmpdir(), 'turnout-check-'));
  onTestFinished(async () => {
    process.exitCode = undefined;
    vi.restoreAllMocks();
    await rm(dir, { recursive: true });
  });
  await writeFile(join(dir, 'providers.yaml'), providers);
  const lines: string[] = [];
  for (const stream of ['log', 'error'] as const)
    vi.spyOn(console, stream).mockImplementation((line) => lines.push(line));

  await command().parseAsync(['--config', join(dir, folder)], { from: 'user' });

  expect(process.exitCode ?? 0).toBe(exitCode);
  expect(lines.join('\n')).toMatch(message);
});
