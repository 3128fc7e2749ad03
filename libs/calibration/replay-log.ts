import { findDecisions } from '../accounts/search.ts';
import type { Config } from '../config/config.ts';
import { Replay, type ReplayReport } from './replay.ts';

const PAGE_LINES = 10_000;

/** Replays a data folder's decision log, from its newest line back. Blocks its thread. */
export async function replayLog(
  dataDir: string,
  config: Config,
  { since, maxLines = Infinity }: { since?: string; maxLines?: number },
): Promise<ReplayReport> {
  const replay = new Replay(config);
  let cursor: string | undefined;
  let lines = 0;
  do {
    const page = await findDecisions(dataDir, { since, limit: PAGE_LINES, cursor }, Infinity);
    for (const decision of page.decisions) replay.add(decision);
    lines += page.decisions.length;
    cursor = page.next;
  } while (cursor && lines < maxLines);
  return replay.report();
}
