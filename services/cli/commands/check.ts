import { stat } from 'node:fs/promises';
import { Command } from 'commander';
import type { Config } from '../../../libs/config/config.ts';
import type { ConfigIssue } from '../../../libs/config/issue.ts';
import { formatIssue } from '../../../libs/config/load.ts';
import { loadWithPrices } from '../../../libs/config/load-with-prices.ts';
import { loadNodeFiles } from '../../../libs/config/node-files.ts';
import { keyVariables, readProviderKey } from '../../../libs/config/provider-keys.ts';
import { readSettings } from '../../../libs/config/settings.ts';

const EXIT_INVALID = 1;
const EXIT_NO_FOLDER = 2;

/** Only warnings, since the keys may be on other machines of the fleet. */
async function keyWarnings(dir: string, config: Config): Promise<ConfigIssue[]> {
  const warnings: ConfigIssue[] = [];
  for (const [name, provider] of Object.entries(config.providers)) {
    const file = `keys/${name}`;
    try {
      if (await readProviderKey(dir, name, provider, process.env)) continue;
      const fix = `put the key in this file, or set ${keyVariables(name, provider).join(' or ')}`;
      warnings.push({ file, cause: 'no key here, so an executor on this machine cannot call the provider', fix });
    } catch (error) {
      warnings.push({ file, cause: (error as Error).message, fix: 'store the key alone, in a readable file' });
    }
  }
  return warnings;
}

function count(total: number, noun: string): string {
  return `${total} ${noun}${total === 1 ? '' : 's'}`;
}

function summary(config: Config): string {
  return [
    count(config.clients.filter((client) => client.key_sha256).length, 'client'),
    count(Object.keys(config.providers).length, 'provider'),
    count(Object.keys(config.profiles).length, 'profile'),
    count(config.examples.length, 'example'),
  ].join(', ');
}

async function check(flags: { config?: string }): Promise<void> {
  const settings = readSettings(flags, process.env);
  const { configDir } = settings;
  if (!(await stat(configDir).catch(() => undefined))?.isDirectory()) {
    console.error(`There is no folder at ${configDir}. Name the configuration folder with --config.`);
    process.exitCode = EXIT_NO_FOLDER;
    return;
  }
  const { config, errors, warnings } = await loadWithPrices(settings);
  const node = await loadNodeFiles(configDir);
  for (const issue of [...errors, ...node.errors]) console.error(`error: ${formatIssue(issue)}`);
  for (const issue of [...warnings, ...(config ? await keyWarnings(configDir, config) : [])]) {
    console.error(`warning: ${formatIssue(issue)}`);
  }
  if (config && node.files) {
    console.log(`${configDir} is valid: ${summary(config)}.`);
  } else {
    console.error(`${configDir} is not valid.`);
    process.exitCode = EXIT_INVALID;
  }
}

export function command(): Command {
  return new Command('check')
    .description('validate a configuration folder')
    .option('--config <dir>', 'the configuration folder')
    .action(check);
}
