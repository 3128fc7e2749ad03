#!/usr/bin/env node
import { readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import { packagePath } from '../../libs/common/package-path.ts';

const commandsDir = new URL('commands/', import.meta.url);
const names = readdirSync(commandsDir).flatMap((file) => /^([a-z-]+)\.js$/.exec(file)?.[1] ?? []);
const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
const program = new Command('turnout').description(description).version(version);

// Each file in commands/ is a command. Only the one that is asked for is loaded, so that a quick one starts quickly.
const asked = names.filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : names) {
  const module: { command(): Command } = await import(new URL(`${name}.js`, commandsDir).href);
  program.addCommand(module.command());
}

// A reader such as `head` may close the pipe early, which is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

await program.parseAsync().catch((error: Error) => {
  console.error(`turnout: ${error.message}`);
  process.exit(1);
});
