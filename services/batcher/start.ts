import { FileStore } from '../../libs/batch/file-store.ts';
import { BatchStore } from '../../libs/batch/store.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';
import { Runs } from './runs.ts';

const SCAN_MS = 500;
const SWEEP_MS = 3_600_000;

export async function start(host: Host): Promise<Stop> {
  const { settings, fleet, log, metrics } = host;
  const { presence, config, notices } = fleet.link;
  const store = new BatchStore(host);
  const runs = new Runs(host, store);
  // Made now, so that its metrics and its ledger are there before the first batch is.
  host.dispatcher();

  const scans = new Routine(SCAN_MS, () => runs.takeFree(), warner(log, 'cannot look for batches'));
  const sweep = async (): Promise<void> => {
    await store.sweep(Date.now());
    for (const client of await FileStore.clients(settings.dataDir)) {
      await new FileStore(settings.dataDir, client).sweep(Date.now());
    }
  };
  const sweeps = new Routine(SWEEP_MS, sweep, warner(log, 'cannot delete expired files and batches'));
  const retry = (): void => {
    for (const run of runs.all()) run.retryNow();
  };
  notices.on('batches', () => scans.run());
  presence.on('left', () => scans.run());
  presence.on('change', retry);
  config.on('change', retry);
  scans.run();
  sweeps.run();

  metrics.gauge('batches', 'Batches that this process holds.', ['state'], () => {
    const stalled = runs.all().filter(({ state }) => state.stalled).length;
    return [
      [{ state: 'stalled' }, stalled],
      [{ state: 'open' }, runs.all().length - stalled],
    ];
  });
  metrics.gauge('batch_lines_left', 'Their lines that have no result yet.', [], () => [
    [{}, runs.all().reduce((sum, { state: { lines, totals } }) => sum + lines - totals.succeeded - totals.failed, 0)],
  ]);
  await presence.setRole('batcher', true);

  return async () => {
    await Promise.all([scans.stop(), sweeps.stop()]);
    await runs.drain(settings.drainMs);
  };
}
