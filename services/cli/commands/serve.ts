import { Command, InvalidArgumentError } from 'commander';
import { type Flags, readSettings } from '../../../libs/config/settings.ts';
import { ROLES, type Role } from '../../../libs/fleet/advert.ts';
import { welcome } from '../serve/welcome.ts';

function parseRoles(list: string): Role[] {
  const asked = list.split(/[\s,]+/).filter(Boolean);
  const unknown = asked.find((name) => !ROLES.some((role) => role === name));
  if (unknown !== undefined || asked.length === 0) throw new InvalidArgumentError(`The roles are ${ROLES.join(', ')}.`);
  return ROLES.filter((role) => asked.includes(role));
}

async function serve({ roles = ROLES, ...flags }: Flags & { roles?: readonly Role[] }): Promise<void> {
  // A server outlives whoever reads its output.
  process.stdout.removeAllListeners('error').on('error', () => undefined);
  const { startProcess } = await import('../serve/process.ts');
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

export function command(): Command {
  return new Command('serve')
    .description('run the gateway, or some of its roles')
    .option('--roles <list>', `the roles to run, of ${ROLES.join(',')} (default: all)`, parseRoles)
    .option('--config <dir>', 'the configuration folder')
    .option('--data <dir>', 'the data folder')
    .option('--listen <host:port>', 'the address to listen on (default: 127.0.0.1:8080)')
    .action(serve);
}
