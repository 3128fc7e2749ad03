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
  chromium: {
    ...tool('chromium', { 'apt-get': 'chromium', dnf: 'chromium', apk: 'chromium' }),
    commands: ['chromium', 'chromium-browser', 'google-chrome'],
  },
  // conda-forge's build is old, and lacks promtool.
  prometheus: tool('prometheus', PROMETHEUS),
  promtool: tool('promtool', PROMETHEUS),
  compose: {
    ...tool('docker-compose', { conda: 'docker-compose', brew: 'docker-compose' }),
    isRecentEnough: (version: string) => !/version 1\./.test(version),
  },
} satisfies Record<string, Program>;

type Name = keyof typeof PROGRAMS;

/** The test files that need each program. Prometheus comes with promtool. */
const NEEDED_BY: [Name, RegExp][] = [
  ['chromium', /e2e\/console\./],
  ['promtool', /deploy\/prometheus\./],
  ['compose', /deploy\/compose\./],
  ['openssl', /e2e\/failover\./],
  ['llamaServer', /setup\/starter\.|e2e\/real-llama-swap\./],
];

/** The path of a program that only tests need, which is installed if it is missing. */
export function program(name: Name): Promise<string> {
  return ensureProgram(PROGRAMS[name], readSettings({}, process.env).programsDir, console.log);
}

/**
 * Installs ahead of the test files, which would run out of time or meet each other's locks. A failure is left for the
 * file that needs the program to meet again, so that the other files still run.
 */
export async function installFor(testFiles: string[]): Promise<void> {
  const needed = NEEDED_BY.filter(([, users]) => testFiles.some((file) => users.test(file)));
  await Promise.all(needed.map(([name]) => program(name).catch(({ message }: Error) => console.error(message))));
}
