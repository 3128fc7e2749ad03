import { Routine } from '../../libs/common/routine.ts';
import { LedgerStore } from '../../libs/fleet/ledger-store.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { METER_LIFE_MS, utcDay } from '../../libs/pricing/meters.ts';
import { rotateDecisions } from '../../libs/records/decision-log.ts';
import { JournalReader } from '../../libs/records/journal.ts';
import { importUsage, writeUsage } from '../../libs/records/usage-file.ts';
import { warner } from '../../libs/telemetry/log.ts';

const PASS_MS = 1000;

/** Keeps the data folder in order: usage.json follows the journal, and old records go. */
export async function keepBooks({ settings, fleet, log }: Host): Promise<Stop> {
  const { dataDir, configDir } = settings;
  const source = await importUsage(dataDir, configDir);
  if (source) {
    await new LedgerStore(fleet.link.store, dataDir).restore();
    log.info({ source }, 'earlier spend is imported');
  }

  const journal = new JournalReader(dataDir);
  let stale = true;
  const pass = async (): Promise<void> => {
    await rotateDecisions(dataDir);
    const { tally, changed } = await journal.catchUp();
    stale ||= changed;
    if (!stale) return;
    await journal.save(utcDay(Date.now() - METER_LIFE_MS));
    await writeUsage(dataDir, tally);
    stale = false;
  };
  const routine = new Routine(PASS_MS, pass, warner(log, 'cannot update the records in the data folder'));
  routine.run();
  return async () => {
    await routine.run();
    await routine.stop();
  };
}
