import type { Config } from '../config/config.ts';
import { CELL_OUTCOMES } from './cells.ts';
import { cellKey, groupBy, newestFirst } from './outcomes.ts';
import { calibrates, type Report, type Sample, SEED_CLIENT, type Subject } from './sample.ts';

export const DAY_MS = 86_400_000;
/** Samples come faster than a budget can judge them, and must not push out those that were paid for. */
const SHARE_OF_UNJUDGED = 0.25;

/** Whether a record is young enough, and its client still calibrates. */
function mayKeep(config: Config, now: number): (subject: Subject) => boolean {
  const clients = new Set([SEED_CLIENT, ...config.clients.filter(calibrates).map(({ name }) => name)]);
  return ({ time, client }) => now - time <= config.calibration.keep_days * DAY_MS && clients.has(client);
}

/** The samples to delete. `isInvested` tells those that have an outcome, or are on their way to one. */
export function surplusSamples(
  samples: readonly Sample[],
  isInvested: (sample: Sample) => boolean,
  config: Config,
  now: number,
): Sample[] {
  const { max_samples } = config.calibration;
  const allowed = mayKeep(config, now);
  const fresh = samples.filter(allowed).sort(newestFirst);
  const invested = fresh.filter(isInvested);
  const room = Math.max(Math.ceil(max_samples * SHARE_OF_UNJUDGED), max_samples - invested.length);
  const others = fresh.filter((sample) => !isInvested(sample)).slice(0, room);
  const kept = new Set([...others, ...invested.slice(0, max_samples - others.length)]);
  return samples.filter((sample) => !kept.has(sample));
}

/** The reports that still count: each cell's newest of each side, and those whose request is a sample. */
export function keptReports(
  reports: Iterable<Report>,
  samples: ReadonlyMap<string, Sample>,
  config: Config,
  now: number,
): Report[] {
  const fresh = [...reports].filter(mayKeep(config, now)).sort(newestFirst);
  return [...groupBy(fresh, (report) => `${report.served} ${cellKey(report)}`).values()].flatMap((some) =>
    some.filter(({ id }, at) => at < CELL_OUTCOMES || samples.has(id)),
  );
}
