import { Command } from 'commander';
import { addCommands } from '../add-commands.ts';

export function command(): Promise<Command> {
  const parent = new Command('eval').description('measure a part of the routing on labelled data');
  return addCommands(parent, new URL('eval/', import.meta.url), process.argv[3]);
}
