import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { offThread } from '../common/off-thread.ts';
import type { Config } from './config.ts';
import { stakesOf } from './emptied.ts';
import { routerFolder } from './folder.ts';
import { loadConfig } from './load.ts';
import { CONFIG_FILES, type ConfigResult, type ConfigTexts } from './parse.ts';
import type { Settings } from './settings.ts';

/** JSON parses about this many times as fast as YAML. */
const JSON_SPEED = 30;

export type Folders = Pick<Settings, 'configDir' | 'dataDir' | 'keyFiles'>;

/** In the data folder, so that a configuration folder may be read-only, or under version control. */
export const downloadedCatalogPath = (dataDir: string): string => join(dataDir, 'prices.json');

/** `loadConfig`, with the prices that were last downloaded, and without holding up requests. */
export async function loadWithPrices(
  folders: Folders,
  drafts: ConfigTexts = {},
  inForce?: Config,
): Promise<ConfigResult> {
  const { configDir, dataDir, keyFiles } = folders;
  const folder = await routerFolder(configDir);
  const downloaded = await readFile(downloadedCatalogPath(dataDir), 'utf8').catch(() => '');
  let bytes = downloaded.length / JSON_SPEED;
  for (const file of CONFIG_FILES) {
    const size = drafts[file]?.length ?? (await stat(join(folder, file)).catch(() => undefined))?.size ?? 0;
    bytes += file === 'catalog.json' ? size / JSON_SPEED : size;
  }
  const stakes = inForce && stakesOf(inForce);
  return offThread(bytes, 'libs/config/load', loadConfig, configDir, keyFiles, { ...drafts, downloaded }, stakes);
}
