#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { packagePath } from '../../libs/common/package-path.ts';
import { addCommands } from './add-commands.ts';

const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
const program = new Command('turnout').description(description).version(version);
const asked = process.argv[2];
if (asked !== '--version' && asked !== '-V') await addCommands(program, new URL('commands/', import.meta.url), asked);

// A reader such as `head` may close the pipe early, which is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

await program.parseAsync().catch((error: Error) => {
  console.error(`turnout: ${error.message}`);
  process.exit(1);
});
