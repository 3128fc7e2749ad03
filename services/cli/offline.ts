import { createReadStream, existsSync, statSync } from 'node:fs';
import type { TierClassifier } from '../../libs/cascade/tier-classifier.ts';
import { Classifier } from '../../libs/classify/classifier.ts';
import { readTextLines, type TextLine } from '../../libs/classify/text-lines.ts';
import type { Config } from '../../libs/config/config.ts';
import { formatIssue } from '../../libs/config/load.ts';
import { loadWithPrices } from '../../libs/config/load-with-prices.ts';
import { parseConfig } from '../../libs/config/parse.ts';
import type { Settings } from '../../libs/config/settings.ts';
import { fleetTiersOf } from '../../libs/routing/tier-route.ts';
import { cascade } from '../../libs/routing/tiers/cascade.ts';
import type { TierDecision } from '../../libs/routing/tiers/types.ts';
import { ensureEmbeddingModel } from '../../libs/setup/embedding-model.ts';

// For the commands that work on files, without a fleet.

/** Only a folder that the user named has to exist. */
export async function readConfig(settings: Settings, flags: { config?: string }): Promise<Config> {
  const { configDir } = settings;
  const exists = flags.config !== undefined || existsSync(configDir);
  const { config, errors } = exists ? await loadWithPrices(settings) : parseConfig({});
  if (!config) throw new Error([`${configDir} is not valid:`, ...errors.map(formatIssue)].join('\n'));
  return config;
}

/** `-` is standard input. */
export function linesIn(file: string): AsyncGenerator<TextLine[]> {
  if (file === '-') return readTextLines(process.stdin);
  if (!existsSync(file) || statSync(file).isDirectory()) throw new Error(`There is no file at ${file}.`);
  return readTextLines(createReadStream(file));
}

/** Every line of a file, as `read` makes it. A measure over fewer would mislead, so a bad line ends the command. */
export async function readRows<Row>(
  file: string,
  read: (text: string, fields: Record<string, unknown>) => Row,
): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const lines of linesIn(file)) {
    for (const { number, text, fields = {}, error } of lines) {
      try {
        if (error) throw new Error(error);
        rows.push(read(text, fields));
      } catch (fault) {
        throw new Error(`${file}:${number}: ${(fault as Error).message}`);
      }
    }
  }
  if (rows.length === 0) throw new Error(`${file} has no rows.`);
  return rows;
}

/** Runs `work` with the classifier that serves requests, once its examples are indexed. */
export async function withClassifier<T>(
  settings: Settings,
  config: Config,
  work: (classifier: Classifier) => Promise<T>,
): Promise<T> {
  const { model } = config.classifier;
  if (model) console.error(`These labels come from the built-in model. Only a running gateway asks ${model}.`);
  const modelDir = await ensureEmbeddingModel(settings, console.error);
  const classifier = new Classifier({ modelDir, cacheDir: settings.cacheDir }, console.error);
  const check = (): void => {
    const { error } = classifier.status();
    if (error) throw new Error(error);
  };
  try {
    await classifier.configure(config.classifier, config.examples);
    check();
    return await work(classifier).finally(check);
  } finally {
    await classifier.close();
  }
}

/** The cascade without its judge, so that labelling a file sends nothing anywhere. */
export async function tierOf(text: string, config: Config, classifier: TierClassifier): Promise<TierDecision> {
  const onFailure = (_: string, error: Error): never => {
    throw error;
  };
  const askers = { classifier: (task: string) => classifier.classify(task), onFailure };
  return cascade(fleetTiersOf(config).router, text, {}, askers);
}
