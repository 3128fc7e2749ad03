import { readdirSync } from 'node:fs';
import type { Command } from 'commander';

/** Each file in `folder` is a command. Only the one that is asked for is loaded, so that a quick one starts quickly. */
export async function addCommands(parent: Command, folder: URL, asked: string | undefined): Promise<Command> {
  const names = readdirSync(folder).flatMap((file) => /^([a-z-]+)\.js$/.exec(file)?.[1] ?? []);
  for (const name of asked !== undefined && names.includes(asked) ? [asked] : names) {
    const module: { command(): Command | Promise<Command> } = await import(new URL(`${name}.js`, folder).href);
    parent.addCommand(await module.command());
  }
  return parent;
}
