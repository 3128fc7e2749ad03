import { rm } from 'node:fs/promises';
import type { Errand } from '../fleet/errands.ts';
import { calibrationPath } from './sample.ts';
import { listStored } from './store.ts';

export const SEEDED_FILE = 'seeded.json';

/** Has the worker stop what it is doing, and then `forgetAll`. */
export const FORGET: Errand<null, void> = { name: 'forgetCalibration' };

/** The list of the models that were measured stays, or their first measurement would be paid for again. */
export async function forgetAll(dataDir: string): Promise<void> {
  for (const name of await listStored(dataDir, '')) {
    if (name !== SEEDED_FILE) await rm(calibrationPath(dataDir, name), { recursive: true, force: true, maxRetries: 3 });
  }
}
