import type { Command } from 'commander';
import { pausingCommand } from '../manage/pausing.ts';

export function command(): Command {
  return pausingCommand('resume', 'end a pause');
}
