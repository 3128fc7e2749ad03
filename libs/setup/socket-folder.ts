import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, lutimes, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A socket's whole path is limited to 103 bytes on macOS, and clients read some characters as URL syntax. */
const FIT_FOR_SOCKETS = /^[\w./-]{1,80}$/;
const TOUCH_LINK_EVERY_MS = 3_600_000;
const CLAIM_TRIES = 4;

export interface SocketFolder {
  /** A path to the folder under which sockets can be addressed. */
  path: string;
  release(): Promise<void>;
}

/** Makes a folder that only this user can enter and claims it, or returns undefined if a live process holds it. */
export async function claimSocketFolder(folder: string): Promise<SocketFolder | undefined> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await chmod(folder, 0o700);
  for (let tries = 0; tries < CLAIM_TRIES; tries++) {
    if (tries > 0) await sleep(Math.random() * 100);
    const claim = await tryClaim(folder);
    if (claim) return claim;
  }
  return undefined;
}

/**
 * A claim is a listening socket, which dies with its process, where a pid file can name a stranger after a reboot.
 * Each claimant listens first and looks for rivals second, so two that race may both withdraw but never both stay.
 */
async function tryClaim(folder: string): Promise<SocketFolder | undefined> {
  const short = FIT_FOR_SOCKETS.test(folder) ? undefined : await linkFromTmp(folder);
  const path = short?.path ?? folder;
  const mine = `owner-${randomBytes(4).toString('hex')}.sock`;
  const server = createServer((socket) => socket.destroy()).unref();
  const release = async (): Promise<void> => {
    await new Promise((resolve) => server.close(resolve));
    await short?.release();
  };

  try {
    await once(server.listen(join(path, mine)), 'listening');
  } catch (error) {
    await release();
    throw new Error(
      `Cannot make a Unix socket in ${folder} (${(error as NodeJS.ErrnoException).code}). ` +
        'Put the data folder on a local disk with --data, or set REDIS_URL.',
    );
  }
  for (const rival of (await readdir(folder)).filter((name) => name.startsWith('owner-') && name !== mine)) {
    if (await isListening(join(path, rival))) {
      await release();
      return undefined;
    }
    await rm(join(folder, rival), { force: true });
  }
  return { path, release };
}

async function linkFromTmp(folder: string): Promise<SocketFolder> {
  // Not os.tmpdir(), which can be too long itself.
  const path = `/tmp/turnout-${randomBytes(8).toString('hex')}`;
  await symlink(folder, path);
  // Systems sweep away whatever lies untouched in /tmp for days.
  const touching = setInterval(
    () => lutimes(path, new Date(), new Date()).catch(() => {}),
    TOUCH_LINK_EVERY_MS,
  ).unref();
  return {
    path,
    async release(): Promise<void> {
      clearInterval(touching);
      await rm(path, { force: true });
    },
  };
}

/** Errs towards yes: only a refusal or a missing file proves that nobody is there. */
export async function isListening(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    socket.destroy();
  }
}
