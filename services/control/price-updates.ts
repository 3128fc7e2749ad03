import type { Catalog } from '../../libs/catalog/catalog.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Host } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';

const HOUR_MS = 3_600_000;
const FRESH_MS = 24 * HOUR_MS;
const REVIEW_MS = 60_000;

/** Downloads prices daily, and hourly after a failure. A fleet with no provider needs none, and makes no call. */
export function updatePricesDaily({ settings, fleet, log }: Host, catalog: Catalog): () => void {
  const { config } = fleet.link;
  let triedAt = 0;
  const review = async (): Promise<void> => {
    if (!settings.modelsDevUrl || Object.keys(config.current?.providers ?? {}).length === 0) return;
    if (Date.now() - triedAt < HOUR_MS || Date.now() - Number((await catalog.fetchedAt()) ?? 0) < FRESH_MS) return;
    triedAt = Date.now();
    await catalog.refresh();
    log.info('prices are downloaded');
  };
  const routine = new Routine(REVIEW_MS, review, warner(log, 'cannot download prices'));
  config.on('change', () => routine.run());
  routine.run();
  // A download is not worth waiting for.
  return () => void routine.stop();
}
