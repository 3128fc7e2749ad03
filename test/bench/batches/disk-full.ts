import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../../libs/common/package-path.ts';

const ON_A_SMALL_DISK = 'mount -t tmpfs -o size=64m tmpfs "$SMALL_DISK" && TMPDIR="$SMALL_DISK" exec "$@"';

/** The data folder lies on a real file system of 64 MB, in a mount namespace that ends with the run. Linux only. */
export async function diskFull(redisUrl: string): Promise<object> {
  const dir = await mkdtemp(join(tmpdir(), 'turnout-'));
  const command = [process.execPath, ...process.execArgv, packagePath('test/bench/batches/fill-disk.ts'), redisUrl];
  const args = ['--map-root-user', '--mount', 'sh', '-c', ON_A_SMALL_DISK, 'sh', ...command];
  const { stdout } = await promisify(execFile)('unshare', args, { env: { ...process.env, SMALL_DISK: dir } }).finally(
    () => rm(dir, { recursive: true }),
  );
  return JSON.parse(stdout.trim().split('\n').at(-1)!);
}
