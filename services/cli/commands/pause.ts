import type { Command } from 'commander';
import { pausingCommand } from '../manage/pausing.ts';

export function command(): Command {
  return pausingCommand('pause', 'stop new work of a node, provider, client or batch');
}
