import { BUILT_IN_CLIENTS } from './clients.ts';
import type { Config } from './config.ts';
import type { ConfigIssue } from './issue.ts';
import type { ConfigFile, ConfigTexts } from './parse.ts';

// A save that fails, or is caught in its middle, leaves an empty file, which is valid and sets nothing.

const WORDS = 'sensitive words';

/** What a configuration has from each file that it cannot lose by accident. */
export type Stakes = Partial<Record<ConfigFile, string | false>>;

export function stakesOf({ sensitive_words, profiles, clients, budget, providers, models }: Config): Stakes {
  const hasClients = clients.some(({ name, policy }) => policy === 'hybrid' || !BUILT_IN_CLIENTS.includes(name));
  return {
    'profiles.yaml': sensitive_words.length > 0 ? WORDS : Object.keys(profiles).length > 0 && 'profiles',
    'clients.yaml': (hasClients || budget !== undefined) && 'clients and budgets',
    'providers.yaml': Object.keys(providers).length > 0 && 'providers',
    'models.json': models.length > 0 && 'local models',
  };
}

/** The files that would drop a stake by being blank. To delete a file is taken as meant, unless that lifts privacy. */
export function emptied(texts: ConfigTexts, stakes: Stakes): ConfigIssue[] {
  return Object.entries(stakes).flatMap(([file, stake]) => {
    const text = texts[file as ConfigFile];
    const lost = text === undefined ? stake === WORDS : stake && text.trim() === '';
    const cause = `${text === undefined ? 'missing' : 'empty'}, which would drop the ${stake} in force`;
    return lost ? [{ file, cause, fix: `restore it, or write ${file.endsWith('.json') ? '[]' : '{}'} in it` }] : [];
  });
}
