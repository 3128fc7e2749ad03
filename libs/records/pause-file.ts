import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { withFolderLock } from '../common/folder-lock.ts';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';

const names = z.array(z.string()).default([]);
export const pausesSchema = z.object({ client: names, provider: names, node: names });
export type Pauses = z.output<typeof pausesSchema>;

/** In the data folder, so that a pause outlasts Redis and needs no configuration folder that can be written. */
const pathOf = (dataDir: string): string => join(dataDir, 'pauses.json');

export async function readPauses(dataDir: string): Promise<Pauses> {
  const text = await readFile(pathOf(dataDir), 'utf8').catch(ifMissing('{}'));
  try {
    return pausesSchema.parse(JSON.parse(text));
  } catch {
    throw new Error(`${pathOf(dataDir)} is damaged. Delete it to end every pause.`);
  }
}

export function writePause(dataDir: string, kind: keyof Pauses, name: string, paused: boolean): Promise<void> {
  return withFolderLock(dataDir, async () => {
    const pauses = await readPauses(dataDir);
    const others = pauses[kind].filter((other) => other !== name);
    await writeWhole(pathOf(dataDir), JSON.stringify({ ...pauses, [kind]: paused ? [...others, name] : others }));
  });
}
