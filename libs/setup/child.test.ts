import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startChild } from './child.ts';

const hasPkill = process.platform === 'linux' && !spawnSync('pkill', ['-V']).error;

test.runIf(hasPkill)('a server that is killed leaves no process behind, even in another group', async () => {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const connected = once(listener, 'connection');
  const { port } = listener.address() as AddressInfo;
  const script = `set -m; (echo $$; exec sleep 60) >/dev/tcp/127.0.0.1/${port} 2>&1 & wait`;
  const reports: string[] = [];
  const spec = { program: 'bash', args: ['-c', script], isReady: async () => true, stopGraceMs: 1000 };
  const child = await startChild(spec, (text) => reports.push(text));
  onTestFinished(() => child.stop());

  const [socket] = await connected;
  listener.close();
  process.kill(Number(await once(socket, 'data')), 'SIGKILL');
  await once(socket, 'close');
  await expect.poll(() => reports[0]).toContain('SIGKILL');
});
