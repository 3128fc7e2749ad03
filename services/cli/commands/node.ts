import { Command } from 'commander';
import type { Flags } from '../../../libs/config/settings.ts';
import { serve } from '../serve/serve.ts';

function run(flags: Flags): Promise<void> {
  const { env } = process;
  if (!env.REDIS_URL) return serve({ ...flags, managed: true });
  // Nobody calls a node that joins a fleet, so it need not compete for the usual port.
  const listen = flags.listen ?? (env.TURNOUT_LISTEN || env.SIBYL_LISTEN || '127.0.0.1:0');
  return serve({ ...flags, managed: true, listen, roles: ['executor'] });
}

export function command(): Command {
  return new Command('node')
    .description('run models on this machine, for the fleet at REDIS_URL or else with a gateway of its own')
    .option('--name <name>', "the node's name (default: the host name)")
    .option('--models <dir...>', 'folders of GGUF files; downloads go into the first')
    .option('--config <dir>', 'the folder of models.yaml and hardware.yaml')
    .option('--data <dir>', 'the data folder')
    .option('--listen <host:port>', 'the address to listen on')
    .action(run);
}
