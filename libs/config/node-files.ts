import { readdir } from 'node:fs/promises';
import { ifMissing } from '../common/if-missing.ts';
import type { ConfigIssue } from './issue.ts';
import { misnamed, readTexts } from './load.ts';
import { parseYaml } from './parse-yaml.ts';
import { FileReport } from './report.ts';
import { type HardwareSettings, hardwareFileSchema } from './schemas/hardware.ts';
import { type ModelSettings, modelSettingsFileSchema } from './schemas/model-settings.ts';

const NODE_FILES = ['models.yaml', 'hardware.yaml'] as const;

export type NodeFile = (typeof NODE_FILES)[number];
export type NodeTexts = Partial<Record<NodeFile, string>>;

/** A managed node's own settings. Unlike the rest of the configuration, they never leave their machine. */
export interface NodeFiles {
  /** Read it with `own()`. */
  models: Record<string, ModelSettings>;
  hardware: HardwareSettings;
}

export interface NodeFilesResult {
  /** Present exactly when there are no errors. */
  files?: NodeFiles;
  errors: ConfigIssue[];
}

export function parseNodeFiles(texts: NodeTexts): NodeFilesResult {
  const [ofModels, ofHardware] = [new FileReport('models.yaml'), new FileReport('hardware.yaml')];
  const models = parseYaml(texts['models.yaml'] ?? '', modelSettingsFileSchema, {}, ofModels);
  const hardware = parseYaml(texts['hardware.yaml'] ?? '', hardwareFileSchema, {}, ofHardware);
  return { files: models && hardware && { models, hardware }, errors: [...ofModels.errors, ...ofHardware.errors] };
}

/** The two files sit directly in the configuration folder, also where it has a `router/` folder. */
export async function loadNodeFiles(dir: string, drafts: NodeTexts = {}): Promise<NodeFilesResult> {
  const names = await readdir(dir).catch(ifMissing([]));
  const errors = misnamed(NODE_FILES, names);
  const texts = await readTexts(dir, NODE_FILES, names, errors);
  return errors.length > 0 ? { errors } : parseNodeFiles({ ...texts, ...drafts });
}
