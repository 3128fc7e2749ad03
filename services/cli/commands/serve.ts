import { Command, InvalidArgumentError } from 'commander';
import { ROLES, type Role } from '../../../libs/fleet/advert.ts';
import { serve } from '../serve/serve.ts';

function parseRoles(list: string): Role[] {
  const asked = list.split(/[\s,]+/).filter(Boolean);
  const unknown = asked.find((name) => !ROLES.some((role) => role === name));
  if (unknown !== undefined || asked.length === 0) throw new InvalidArgumentError(`The roles are ${ROLES.join(', ')}.`);
  return ROLES.filter((role) => asked.includes(role));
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
