import { type Flags, readSettings } from '../../../libs/config/settings.ts';
import { ROLES, type Role } from '../../../libs/fleet/advert.ts';
import { welcome } from './welcome.ts';

/** Runs a process until it is told to stop. */
export async function serve({ roles = ROLES, ...flags }: Flags & { roles?: readonly Role[] }): Promise<void> {
  // A server outlives whoever reads its output.
  process.stdout.removeAllListeners('error').on('error', () => undefined);
  const { startProcess } = await import('./process.ts');
  const running = await startProcess(readSettings(flags, process.env), roles, console.log);
  const signalled = new Promise<void>((resolve) => {
    // `on`, because under npm one Ctrl-C arrives twice, and the second must not cut the drain short.
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  });
  console.log(welcome(running, process.stdout.isTTY));
  await signalled;
  await running.stop();
  process.exit();
}
