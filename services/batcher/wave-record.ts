import type { Submission } from '../../libs/batch/provider/api.ts';
import type { Lesson } from '../../libs/batch/provider/economy.ts';
import type { Nanos } from '../../libs/pricing/types.ts';
import type { Route } from '../../libs/routing/types.ts';

/**
 * One of a provider's batches, as the file `wave.<number>` has it. Each stage is on disk before the step that it
 * stands for is taken.
 * - `drafting`: money may be on hold, and a file may have been uploaded. Nothing can be billed.
 * - `submitting`: the provider may have the batch.
 * - `submitted`: it has, as `remoteId`.
 * - `settled`: its results and its cost are on record, and the provider's copies are still to be deleted.
 */
export interface WaveRecord extends Submission {
  number: number;
  stage: 'drafting' | 'submitting' | 'submitted' | 'settled' | 'done';
  route: Route & { provider: string };
  meters: string[];
  held: Nanos;
  /** Each with its place in `rules`. */
  lines: [line: number, rule: number][];
  rules: { profile?: string; rule?: string }[];
  /** How many of the lines have the cache at stake. */
  staked: number;
  remoteId?: string;
  lesson?: Lesson;
}
