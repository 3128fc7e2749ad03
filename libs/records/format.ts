import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';

const FORMAT = 1;

/** Creates the data folder, or makes sure that it is in a format this release reads. */
export async function openDataFolder(dataDir: string): Promise<void> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch(({ code }) => {
    throw new Error(`Cannot make the data folder ${dataDir} (${code}). Choose another with --data.`);
  });
  const path = join(dataDir, 'format');
  const found = await readFile(path, 'utf8').catch(ifMissing(undefined));
  if (found === undefined) await writeWhole(path, `${FORMAT}\n`);
  else if (Number(found) !== FORMAT) {
    throw new Error(`${dataDir} is in format ${found.trim()}, and this release reads ${FORMAT}. Upgrade Turnout.`);
  }
}
