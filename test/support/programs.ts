import { mkdir } from 'node:fs/promises';
import { withFolderLock } from '../../libs/common/folder-lock.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { LLAMA_SERVER } from '../../libs/setup/llama-server.ts';
import { ensureProgram, type Program } from '../../libs/setup/program.ts';
import { REDIS } from '../../libs/setup/redis.ts';

const tool = (command: string, packages: Program['packages']): Program => ({
  title: command,
  commands: [command],
  packages,
  advice: `Put ${command} on PATH, and run the tests again.`,
});

const PROMETHEUS = { brew: 'prometheus', 'apt-get': 'prometheus', apk: 'prometheus' };

const PROGRAMS = {
  redis: REDIS,
  llamaServer: LLAMA_SERVER,
  openssl: tool('openssl', { conda: 'openssl', brew: 'openssl', 'apt-get': 'openssl', dnf: 'openssl', apk: 'openssl' }),
  wrk: tool('wrk', { brew: 'wrk', 'apt-get': 'wrk', apk: 'wrk' }),
  chromium: tool('chromium', { 'apt-get': 'chromium', dnf: 'chromium', apk: 'chromium' }),
  // conda-forge's build is old, and lacks promtool.
  prometheus: tool('prometheus', PROMETHEUS),
  promtool: tool('promtool', PROMETHEUS),
  compose: {
    ...tool('docker-compose', { conda: 'docker-compose', brew: 'docker-compose' }),
    isRecentEnough: (version: string) => !/version 1\./.test(version),
  },
};

/** An install may take this long on a new machine. */
export const INSTALL_MS = 300_000;

/** The path of a program that only tests need, which is installed if it is missing. */
export async function program(name: keyof typeof PROGRAMS): Promise<string> {
  const { programsDir } = readSettings({}, process.env);
  await mkdir(programsDir, { recursive: true });
  // Test files run side by side, and apt-get fails while another one is at work.
  return withFolderLock(programsDir, () => ensureProgram(PROGRAMS[name], programsDir, console.log));
}
