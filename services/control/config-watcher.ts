import { Routine } from '../../libs/common/routine.ts';
import { configStamp, formatIssue, loadBuiltInConfig, loadConfig } from '../../libs/config/load.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';

const POLL_MS = 250;

/** Publishes the configuration folder whenever it changes and is valid. */
export async function watchConfig({ settings, fleet, log, metrics, checks }: Host): Promise<Stop> {
  const { configDir, keyFiles } = settings;
  const published = fleet.link.config;
  let fault: string | undefined;

  const load = async (): Promise<void> => {
    const { config, errors, warnings } = await loadConfig(configDir, keyFiles);
    for (const issue of warnings) log.warn({ issue: formatIssue(issue) }, 'the configuration may not do what is meant');
    for (const issue of errors) log.error({ issue: formatIssue(issue) }, 'the configuration is refused');
    fault = config ? undefined : errors.map(formatIssue).join(' ');
    const fallback = config || published.current ? undefined : await loadBuiltInConfig(keyFiles);
    const next = config ?? fallback;
    if (next) await published.publish(next);
    if (config) log.info({ version: published.version }, 'the configuration is published');
  };

  let loaded = await configStamp(configDir, keyFiles);
  let seen = loaded;
  await load();
  const routine = new Routine(
    POLL_MS,
    async () => {
      const stamp = await configStamp(configDir, keyFiles);
      // A file that is caught half written can be valid and yet lack its budget, so it must have come to rest.
      const atRest = stamp === seen;
      seen = stamp;
      if (!atRest || stamp === loaded) return;
      loaded = stamp;
      await load();
    },
    warner(log, 'cannot read the configuration folder'),
  );

  checks.set('configuration folder', () => (fault === undefined ? undefined : { cause: fault }));
  metrics.gauge('config_valid', '1 while the configuration folder is valid.', [], () => [[{}, Number(!fault)]]);
  return () => routine.stop();
}
