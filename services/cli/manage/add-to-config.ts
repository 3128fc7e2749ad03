import { mkdir } from 'node:fs/promises';
import type { Command } from 'commander';
import { readSettings, type Settings } from '../../../libs/config/settings.ts';
import { type Additions, add } from '../../../libs/config-writer/additions.ts';
import { ConfigWriter } from '../../../libs/config-writer/writer.ts';
import { openDataFolder } from '../../../libs/records/format.ts';
import { ensureFirstConfig } from '../../../libs/setup/first-config.ts';
import { SystemClient, type SystemFlags, urlInEnvironment } from '../system/client.ts';

export interface TargetFlags extends SystemFlags {
  config?: string;
}

export function withTargetOptions(command: Command): Command {
  return command
    .option('--config <dir>', 'the configuration folder to write')
    .option('--data <dir>', 'the data folder, which holds the admin key')
    .option('--url <url>', 'make the change through the System API there (default: TURNOUT_API_URL)');
}

/** These commands also serve before the first start, so they write the folder unless a System API is named. */
export function localTarget(flags: TargetFlags): Settings | undefined {
  return flags.url || (!flags.config && urlInEnvironment()) ? undefined : readSettings(flags, process.env);
}

/** `kept` names what was already there, and stays. */
export async function addToConfig(
  flags: TargetFlags,
  additions: Additions,
): Promise<{ target: string; kept: string[] }> {
  const settings = localTarget(flags);
  if (!settings) {
    const client = new SystemClient(flags);
    return { target: client.url, ...(await client.call<{ kept: string[] }>('POST', '/router/additions', additions)) };
  }
  await Promise.all([openDataFolder(settings.dataDir), mkdir(settings.configDir, { recursive: true, mode: 0o700 })]);
  await ensureFirstConfig(settings, () => undefined);
  const writer = new ConfigWriter(settings, { stamp: '', publish: async () => undefined }, { info: () => undefined });
  return { target: settings.configDir, kept: await writer.change('add', (draft) => add(draft, additions)) };
}
