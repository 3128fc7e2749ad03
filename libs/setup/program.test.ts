import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ensureProgram, type Program } from './program.ts';

const TOOL: Program = {
  title: 'Tool',
  commands: ['tool', 'fork'],
  isRecentEnough: (version) => Number(version) >= 7,
  packages: { conda: 'tool', brew: 'tool', 'apt-get': 'tool', dnf: 'tool', apk: 'tool' },
  advice: 'Install it by hand.',
};
const WITH_COREUTILS = 'PATH=/usr/bin:/bin';
const writeTool = (folder: string) => `printf '#!/bin/sh\\necho 8' > "${folder}/tool"; chmod +x "${folder}/tool"`;
const CONDA = `${WITH_COREUTILS}; while [ "$1" != -p ]; do shift; done; mkdir -p "$2/bin"; ${writeTool('$2/bin')}`;

/** A machine whose PATH holds only these shell scripts. */
async function machineWith(scripts: Record<string, string>) {
  const bin = await mkdtemp(join(tmpdir(), 'turnout-program-'));
  for (const [name, script] of Object.entries(scripts)) {
    await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  vi.stubEnv('PATH', bin);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await rm(bin, { recursive: true });
  });
  const programsDir = join(bin, 'programs');
  const report = vi.fn();
  return { bin, programsDir, report, ensure: () => ensureProgram(TOOL, programsDir, report) };
}

test('passes over a version that is too old', async () => {
  const { bin, ensure } = await machineWith({ tool: 'echo 6', fork: 'echo 8' });
  expect(await ensure()).toBe(join(bin, 'fork'));
});

test('installs into the project once, ahead of the system package manager', async () => {
  const { programsDir, report, ensure } = await machineWith({ conda: CONDA, brew: 'exit 1' });
  expect([await ensure(), await ensure()]).toEqual(Array(2).fill(join(programsDir, 'tool/bin/tool')));
  expect(report.mock.calls).toEqual([[expect.stringContaining('Installing Tool from conda-forge')]]);
});

test('installs that race both succeed', async () => {
  const { programsDir, ensure } = await machineWith({ micromamba: CONDA });
  expect(await Promise.all([ensure(), ensure()])).toEqual(Array(2).fill(join(programsDir, 'tool/bin/tool')));
});

test('a package manager is never run twice at once', async () => {
  const brew = `${WITH_COREUTILS}; mkdir "$0.lock" || exit 1; ${writeTool('$(dirname "$0")')}; rmdir "$0.lock"`;
  const { bin, ensure } = await machineWith({ brew });
  expect(await Promise.all([ensure(), ensure(), ensure()])).toEqual(Array(3).fill(join(bin, 'tool')));
});

test('drops a half-made install and tries the next manager', async () => {
  const brew = `${WITH_COREUTILS}; ${writeTool('$(dirname "$0")')}`;
  const { bin, programsDir, ensure } = await machineWith({ mamba: `${CONDA}; exit 1`, brew });
  expect(await ensure()).toBe(join(bin, 'tool'));
  expect(await readdir(programsDir)).toEqual([]);
});

test('asks sudo for a system package without letting it prompt', async () => {
  const sudo = `${WITH_COREUTILS}; printf "%s\\n" "$*" >> "$0.calls"; ${writeTool('$(dirname "$0")')}`;
  const { bin, ensure } = await machineWith({ 'apt-get': 'exit 1', sudo });
  const getuid = vi.spyOn(process, 'getuid').mockReturnValue(1000);
  onTestFinished(() => getuid.mockRestore());
  await ensure();
  expect(await readFile(join(bin, 'sudo.calls'), 'utf8')).toBe(
    '-n apt-get update\n-n apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=600 tool\n',
  );
});

test.each([
  [{}, /No package manager.*Install it by hand/s],
  [{ brew: 'echo "no such formula" >&2; exit 1' }, /brew failed.*no such formula.*Install it by hand/s],
])('says why it failed and what to do (%#)', async (scripts, message) => {
  await expect((await machineWith(scripts)).ensure()).rejects.toThrow(message);
});
