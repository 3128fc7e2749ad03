import { existsSync, readFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { errorCode, routerFolder } from '../config/folder.ts';
import type { Spec } from '../config/schemas/router.ts';
import { parseBayes } from '../routing/tiers/bayes.ts';
import { type LabelledFile, readLabelled } from '../routing/tiers/labelled.ts';
import { SHIPPED_SPEC } from '../routing/tiers/shipped.ts';
import { parseJson, requireSpec, type TierConfig } from '../routing/tiers/spec.ts';

export interface SpecFiles {
  spec: Spec;
  /** Where the overlay, the trained model and the user's examples are looked for. */
  folder: string;
}

export function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path === '-' ? 0 : path));
  } catch (error) {
    const code = errorCode(error);
    if (code === 'ENOENT') throw new Error(`There is no file at ${path}.`);
    throw new Error(
      code.includes('ENCODING') ? `${path} is not UTF-8; save it as UTF-8.` : `Cannot read ${path} (${code}).`,
    );
  }
}

function readJson(path: string): unknown {
  const { json, fault, line } = parseJson(readText(path));
  if (fault) throw new Error(`${path}${line ? `:${line}` : ''}: ${fault.cause}; ${fault.fix}`);
  return json;
}

/** The named spec, else that of the configuration folder, else the shipped one; with its overlay, if that exists. */
export async function readSpecFiles(configDir: string, named?: string, local?: string): Promise<SpecFiles> {
  const folder = named === undefined ? await routerFolder(configDir) : dirname(named);
  const path = named ?? join(folder, 'router.json');
  const json = named !== undefined || existsSync(path) ? readJson(path) : SHIPPED_SPEC;
  const overlayPath = local ?? join(folder, 'router.local.json');
  const overlay = existsSync(overlayPath) ? readJson(overlayPath) : undefined;
  return { spec: requireSpec(json, overlay, [path, overlayPath]), folder };
}

export function readLabelledFile(path: string, spec: Spec): LabelledFile {
  const file = readLabelled(readText(path), Object.keys(spec.tiers));
  const [first] = file.faults;
  if (first) throw new Error(`${path}:${first.line}: ${first.cause}; ${first.fix}`);
  return file;
}

export function bayesPath({ spec, folder }: SpecFiles): string {
  return resolve(folder, spec.classifier.model);
}

/** Adds the files that the spec's classifier learns from. */
export function readTierConfig(files: SpecFiles): TierConfig {
  const { spec, folder } = files;
  const path = spec.classifier.kind === 'bayes' ? bayesPath(files) : join(folder, 'tier-examples.tsv');
  if (!existsSync(path)) return { spec, examples: [] };
  if (spec.classifier.kind === 'embedding') return { spec, examples: readLabelledFile(path, spec).rows };
  const bayes = parseBayes(readText(path));
  if (!bayes) throw new Error(`${path} is not a model that turnout train wrote; train it again.`);
  return { spec, bayes, examples: [] };
}

/** A log that cannot be written never stops a decision. */
export async function appendLogRow(path: string, cells: readonly (string | number)[]): Promise<void> {
  const time = new Date().toISOString().replace(/\.\d+/, '');
  await appendFile(path, `${[time, ...cells].join('\t')}\n`, { mode: 0o600 }).catch(() => {});
}
