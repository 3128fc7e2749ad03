import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import { type NodeSettings, readSettings } from '../config/settings.ts';

const pathOf = (dataDir: string): string => join(dataDir, 'local-server');

/** Remembers the local server that `turnout init` was told of. */
export function saveServer(dataDir: string, url: string): Promise<void> {
  return writeWhole(pathOf(dataDir), `${url}\n`);
}

/** As if TURNOUT_LLAMA_SWAP_URL named it. */
export function serverAt(url: string): NodeSettings | undefined {
  return readSettings({}, { ...process.env, TURNOUT_LLAMA_SWAP_URL: url }).node;
}

export async function savedServer(dataDir: string): Promise<NodeSettings | undefined> {
  return serverAt(await readFile(pathOf(dataDir), 'utf8').catch(ifMissing('')));
}
