import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { redisAddress } from '../../libs/fleet/redis-url.ts';
import { findFreePort } from '../../libs/setup/llama-server.ts';
import { program } from './programs.ts';
import { until } from './until.ts';

const PASSWORD = 'redis-password';
const SENTINEL_PASSWORD = 'sentinel-password';

/** Writes ca.pem, and cert.pem with key.pem, which servers and clients share. */
async function issueCertificates(cwd: string): Promise<void> {
  const openssl = await program('openssl');
  const run = (line: string) => promisify(execFile)(openssl, line.split(' '), { cwd });
  await writeFile(join(cwd, 'names'), 'subjectAltName=IP:127.0.0.1');
  await run('req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.pem');
  await run('req -newkey rsa:2048 -nodes -subj /CN=redis -keyout key.pem -out request.pem');
  await run('x509 -req -in request.pem -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem');
}

/** A master, a replica and a sentinel, all behind passwords and mutual TLS with a private CA. */
export async function startSentinelGroup() {
  const dir = await mkdtemp(join(tmpdir(), 'turnout-sentinel-'));
  const [redisServer] = await Promise.all([program('redis'), issueCertificates(dir)]);
  const files = new URLSearchParams(['ca', 'cert', 'key'].map((name) => [name, join(dir, `${name}.pem`)]));

  const start = async (password: string, settings: string[], ...args: string[]) => {
    const port = await findFreePort();
    const cwd = join(dir, `${port}`);
    await mkdir(cwd);
    const tls = ['tls-ca-cert-file ../ca.pem', 'tls-cert-file ../cert.pem', 'tls-key-file ../key.pem'];
    const common = ['bind 127.0.0.1', 'port 0', `tls-port ${port}`, 'tls-replication yes', `requirepass ${password}`];
    await writeFile(join(cwd, 'redis.conf'), [...common, ...tls, ...settings].join('\n'));
    const child = spawn(redisServer, ['./redis.conf', ...args], { cwd, stdio: 'ignore', env: { LC_ALL: 'C' } });
    const exited = once(child, 'exit');
    const url = `rediss://:${password}@127.0.0.1:${port}?${files}`;
    const client = new Redis(url, { ...redisAddress(url).options, protocol: 2, retryStrategy: () => 25 });
    await client.on('error', () => undefined).ping();
    const kill = async () => {
      client.disconnect();
      child.kill('SIGKILL');
      await exited;
    };
    return { port, url, client, kill };
  };

  const master = await start(PASSWORD, ['repl-diskless-sync-delay 0']);
  const replica = await start(PASSWORD, [`replicaof 127.0.0.1 ${master.port}`, `masterauth ${PASSWORD}`]);
  await until('the replica follows', async () => (await master.client.info('replication')).includes('state=online'));
  const watching = [
    `monitor main 127.0.0.1 ${master.port} 1`,
    `auth-pass main ${PASSWORD}`,
    'down-after-milliseconds main 1500',
  ];
  const sentinel = await start(
    SENTINEL_PASSWORD,
    watching.map((line) => `sentinel ${line}`),
    '--sentinel',
  );
  return {
    master,
    replica,
    url: `rediss+sentinel://:${PASSWORD}@127.0.0.1:${sentinel.port}/main?sentinel_password=${SENTINEL_PASSWORD}&${files}`,
    async stop() {
      await Promise.all([master, replica, sentinel].map(({ kill }) => kill()));
      await rm(dir, { recursive: true });
    },
  };
}
