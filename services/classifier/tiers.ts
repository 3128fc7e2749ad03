import { isDeepStrictEqual } from 'node:util';
import { TierClassifier } from '../../libs/cascade/tier-classifier.ts';
import { tierConfigOf, usesTiers } from '../../libs/config/tier-routes.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';

/** Serves the tier cascade's local layer. Its model is loaded only while some profile routes by tier. */
export async function serveTiers({ settings, fleet, log, report }: Host): Promise<Stop> {
  const { config } = fleet.link;
  const warn = warner(log, 'the tier classifier has a fault, so the rules alone pick tiers');
  let classifier: TierClassifier | undefined;

  const configure = async (): Promise<void> => {
    const tiers = config.current && usesTiers(config.current) ? tierConfigOf(config.current) : undefined;
    const wanted = tiers?.spec.classifier.enabled ? tiers : undefined;
    if (isDeepStrictEqual(wanted, classifier?.config)) return;
    const old = classifier;
    classifier = wanted && new TierClassifier(wanted, settings, report);
    await classifier?.load().catch(warn);
    await old?.close();
  };
  config.on('change', configure);
  await configure();

  const abstain = (error: unknown): null => {
    warn(error);
    return null;
  };
  const stopServing = await fleet.tierClassifier.serve((tasks) =>
    Promise.all(tasks.map((task) => classifier?.classify(task).catch(abstain) ?? null)),
  );
  return async () => {
    config.off('change', configure);
    await stopServing();
    await classifier?.close();
  };
}
