import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { utcDay } from '../pricing/meters.ts';
import { LineWriter } from './line-writer.ts';

const DAY_MS = 86_400_000;

/** A judge's verdict, which `turnout train` can learn from if it has the task. */
export interface TierLabel {
  time: string;
  /** Of the request that was judged. */
  id: string;
  client: string;
  source: 'judge';
  tier: string;
  /** Prompt text. */
  task?: string;
}

const folderOf = (dataDir: string): string => join(dataDir, 'tier-labels');

export function tierLabelWriter(dataDir: string, onError: (error: unknown) => void): LineWriter<TierLabel> {
  return new LineWriter(() => join(folderOf(dataDir), `${utcDay(Date.now())}.jsonl`), { durable: false, onError });
}

export async function pruneTierLabels(dataDir: string, keepDays: number): Promise<void> {
  const lastToGo = `${utcDay(Date.now() - keepDays * DAY_MS)}.jsonl`;
  for (const name of await readdir(folderOf(dataDir)).catch(ifMissing([]))) {
    if (/^\d{4}-\d\d-\d\d\.jsonl$/.test(name) && name <= lastToGo)
      await rm(join(folderOf(dataDir), name), { force: true });
  }
}
