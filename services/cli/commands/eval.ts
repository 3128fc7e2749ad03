import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { addCommands } from '../add-commands.ts';

export async function command(): Promise<Command> {
  const parent = new Command('eval').description('measure a part of the routing on labelled data');
  const folder = new URL('eval/', import.meta.url);
  return existsSync(folder) ? addCommands(parent, folder, process.argv[3]) : parent;
}
