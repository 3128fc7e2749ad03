import { Command } from 'commander';
import { pullCommands } from '../models/pull.ts';
import { settingsCommands } from '../models/settings.ts';
import { tuningCommands } from '../models/tuning.ts';

export function command(): Command {
  const models = new Command('models').description('manage the models of a managed node');
  for (const part of [...settingsCommands(), ...pullCommands(), ...tuningCommands()]) models.addCommand(part);
  return models;
}
