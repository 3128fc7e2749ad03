import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { startChild } from './child.ts';
import { ensureProgram, type Program } from './program.ts';
import type { Report } from './report.ts';
import { claimSocketFolder, isListening } from './socket-folder.ts';

const SOCKET = 'redis.sock';
const STOP_GRACE_MS = 30_000;
const REPLY_DEADLINE_MS = 2_000;

export const REDIS: Program = {
  title: 'Redis 7 or later',
  commands: ['redis-server', 'valkey-server'],
  // Flags on Lua scripts came with Redis 7.
  isRecentEnough: (version) => Number(/\bv=(\d+)/.exec(version)?.[1]) >= 7,
  packages: { conda: 'redis-server>=7', brew: 'redis', 'apt-get': 'redis-server', dnf: 'valkey', apk: 'redis' },
  advice:
    'Run `brew install redis`, `sudo apt-get install redis-server` or the like and start again, ' +
    'or set REDIS_URL to a server that you run.',
};

export const DURABLE_REDIS_ARGS = ['--appendonly', 'yes', '--save', '', '--maxmemory-policy', 'noeviction'];

export interface PrivateRedis {
  /** The path of its Unix socket, which ioredis takes in place of a URL. It lasts across restarts of the child. */
  url: string;
  stop(): Promise<void>;
}

/** Runs a Redis that opens no port and keeps its state in `<dataDir>/redis`. */
export async function startRedis(
  settings: Pick<Settings, 'dataDir' | 'programsDir'>,
  report: Report,
): Promise<PrivateRedis> {
  const program = await ensureProgram(REDIS, settings.programsDir, report);
  const folder = join(settings.dataDir, 'redis');
  const claim = await claimSocketFolder(folder);
  if (!claim) {
    throw new Error(
      `Another Turnout is using the data folder ${settings.dataDir}. ` +
        'Stop it, or choose another folder with --data. To run several processes as one fleet, give them one REDIS_URL.',
    );
  }

  const url = join(claim.path, SOCKET);
  try {
    await shutDownLeftover(url, report);
    const child = await startChild(
      {
        program,
        args: ['--port', '0', '--unixsocket', SOCKET, '--unixsocketperm', '600', ...DURABLE_REDIS_ARGS],
        cwd: folder,
        // Redis refuses to start under a locale that is named but not installed, as is common over SSH.
        env: { ...process.env, LC_ALL: 'C' },
        isReady: async () => (await send(url, 'PING')).startsWith('+PONG'),
        stopGraceMs: STOP_GRACE_MS,
      },
      report,
    );
    return { url, stop: () => child.stop().finally(claim.release) };
  } catch (error) {
    await claim.release();
    throw error;
  }
}

/** The Redis of a gateway that was killed may still be up. It closes its socket only after its last write to disk. */
async function shutDownLeftover(socketPath: string, report: Report): Promise<void> {
  if (!(await isListening(socketPath))) return;
  report('Stopping the Redis that an earlier start left running');
  const deadlineMs = Date.now() + STOP_GRACE_MS;
  while (await isListening(socketPath)) {
    if (Date.now() > deadlineMs) {
      throw new Error(`The Redis at ${socketPath} does not shut down. Check for a full disk, end it, and start again.`);
    }
    await send(socketPath, 'SHUTDOWN');
    await sleep(20);
  }
}

/** The start of Redis's reply to an inline command, or '' if there is none. */
function send(socketPath: string, command: string): Promise<string> {
  return new Promise((resolve) => {
    const socket = connect(socketPath).setEncoding('utf8').setTimeout(REPLY_DEADLINE_MS);
    const finish = (reply: string): void => {
      socket.destroy();
      resolve(reply);
    };
    socket.on('data', finish);
    for (const event of ['error', 'timeout', 'close']) socket.on(event, () => finish(''));
    socket.write(`${command}\r\n`);
  });
}
