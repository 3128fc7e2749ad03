import { flattenAliases } from './aliases.ts';
import { checkPrices } from './check-prices.ts';
import { checkProfiles } from './check-profiles.ts';
import { checkTiers } from './check-tiers.ts';
import { completeClients, type KeyHashes } from './clients.ts';
import type { Config } from './config.ts';
import type { ConfigIssue } from './issue.ts';
import { parseCatalog, reduceCatalog, withDownloaded } from './parse-catalog.ts';
import { parseExamples } from './parse-examples.ts';
import { parseTiers, TIER_FILES } from './parse-tiers.ts';
import { parseYaml } from './parse-yaml.ts';
import { FileReport } from './report.ts';
import { clientsFileSchema } from './schemas/clients.ts';
import { type ModelEntry, modelsFileSchema } from './schemas/models.ts';
import { profilesFileSchema } from './schemas/profiles.ts';
import { providersFileSchema } from './schemas/providers.ts';

export const CONFIG_FILES = [
  'clients.yaml',
  'providers.yaml',
  'profiles.yaml',
  'examples.jsonl',
  'models.json',
  'catalog.json',
  ...TIER_FILES,
] as const;

export type ConfigFile = (typeof CONFIG_FILES)[number];
/** `downloaded` is the last download from models.dev, which is not kept in the configuration folder. */
export type ConfigTexts = Partial<Record<ConfigFile | 'downloaded', string>>;

export interface ConfigResult {
  /** Present exactly when there are no errors. */
  config?: Config;
  errors: ConfigIssue[];
  warnings: ConfigIssue[];
}

function checkModels(models: readonly ModelEntry[], report: FileReport): void {
  const ids = new Set<string>();
  for (const [index, { id }] of models.entries()) {
    if (ids.has(id)) report.error({ path: [index, 'id'], cause: 'another model has this id', fix: 'merge the two' });
    ids.add(id);
  }
}

/** Turns the texts of a configuration folder into a configuration. A file that is absent counts as empty. */
export function parseConfig(texts: ConfigTexts, hashes: KeyHashes = {}): ConfigResult {
  const reports = Object.fromEntries(CONFIG_FILES.map((file) => [file, new FileReport(file)])) as Record<
    ConfigFile,
    FileReport
  >;
  const text = (file: ConfigFile): string => texts[file] ?? '';
  const result = (config?: Config): ConfigResult => {
    const errors = Object.values(reports).flatMap((report) => report.errors);
    const warnings = Object.values(reports).flatMap((report) => report.warnings);
    return { config: errors.length === 0 ? config : undefined, errors, warnings };
  };

  const listed = parseYaml(text('clients.yaml'), clientsFileSchema, {}, reports['clients.yaml']);
  const providers = parseYaml(text('providers.yaml'), providersFileSchema, {}, reports['providers.yaml'])?.providers;
  const routing = parseYaml(text('profiles.yaml'), profilesFileSchema, {}, reports['profiles.yaml']);
  const models = parseYaml(text('models.json'), modelsFileSchema, [], reports['models.json']);
  const examples = parseExamples(text('examples.jsonl'), reports['examples.jsonl']);
  const index = withDownloaded(parseCatalog(text('catalog.json'), reports['catalog.json']), texts.downloaded);
  const clients = listed && completeClients(listed.clients, hashes, reports['clients.yaml']);
  const tiers = parseTiers(texts, reports);
  if (!clients || !providers || !routing || !models) return result();

  const config: Config = {
    ...routing,
    aliases: flattenAliases(routing.aliases, reports['profiles.yaml']),
    clients,
    budget: listed?.budget,
    providers,
    examples,
    models,
    catalog: reduceCatalog(index, providers, reports['catalog.json']),
    tiers,
    admin_key_sha256: hashes.admin,
  };
  if (texts['profiles.yaml']?.trim() === '') {
    const cause = 'empty, so there are no rules and no sensitive words';
    reports['profiles.yaml'].warn({ path: [], cause, fix: 'restore it, or write {} in it' });
  }
  checkModels(models, reports['models.json']);
  checkPrices(config, Object.keys(index), reports['providers.yaml']);
  checkProfiles(config, reports['profiles.yaml']);
  if (tiers || TIER_FILES.every((file) => texts[file] === undefined)) checkTiers(config, reports['router.json']);
  return result(config);
}
