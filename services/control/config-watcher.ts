import { stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { Routine } from '../../libs/common/routine.ts';
import type { Config } from '../../libs/config/config.ts';
import { configStamp, formatIssue, loadBuiltInConfig } from '../../libs/config/load.ts';
import { downloadedCatalogPath, loadWithPrices } from '../../libs/config/load-with-prices.ts';
import type { Publisher } from '../../libs/config-writer/writer.ts';
import type { Host } from '../../libs/host/host.ts';
import { readPauses } from '../../libs/records/pause-file.ts';
import { warner } from '../../libs/telemetry/log.ts';

const POLL_MS = 250;

/** Publishes the configuration folder whenever it changes and is valid, with the downloaded prices and the pauses. */
export class ConfigWatcher implements Publisher {
  stamp = '';
  /** Why the folder, as it now is, was refused. */
  fault: string | undefined;
  readonly #host: Host;
  readonly #routine: Routine;
  readonly #warnOfPauses: (error: unknown) => void;
  #loaded = '';
  #seen = '';
  #urgent = false;

  constructor(host: Host) {
    const { log, checks, metrics } = host;
    this.#host = host;
    this.#routine = new Routine(POLL_MS, () => this.#look(), warner(log, 'cannot read the configuration folder'));
    this.#warnOfPauses = warner(log, 'cannot read the pauses, so they stay as they were');
    checks.set('configuration folder', () => (this.fault === undefined ? undefined : { cause: this.fault }));
    metrics.gauge('config_valid', '1 while the configuration folder is valid.', [], () => [[{}, Number(!this.fault)]]);
  }

  get inForce(): Config | undefined {
    return this.#host.fleet.link.config.current;
  }

  publish(): Promise<void> {
    this.#urgent = true;
    return this.#routine.run();
  }

  stop(): Promise<void> {
    return this.#routine.stop();
  }

  async #look(): Promise<void> {
    const { settings, fleet, log } = this.#host;
    const published = fleet.link.config;
    const loaded = await this.#loadIfChanged();
    const config = loaded?.config ?? published.current ?? (await loadBuiltInConfig(settings.keyFiles));
    const paused = await this.#pauses();
    if (config && (config !== published.current || !isDeepStrictEqual(paused, config.paused))) {
      await published.publish({ ...config, paused });
    }
    if (!loaded) return;
    this.stamp = loaded.stamp;
    log.info({ version: published.version }, 'the configuration is published');
  }

  async #pauses(): Promise<Config['paused']> {
    try {
      const pauses = await readPauses(this.#host.settings.dataDir);
      return Object.values(pauses).some((names) => names.length > 0) ? pauses : undefined;
    } catch (error) {
      this.#warnOfPauses(error);
      return this.inForce?.paused;
    }
  }

  async #loadIfChanged(): Promise<{ config: Config; stamp: string } | undefined> {
    const { settings, log } = this.#host;
    const urgent = this.#urgent;
    this.#urgent = false;
    const stamp = await configStamp(settings.configDir, settings.keyFiles);
    const prices = await stat(downloadedCatalogPath(settings.dataDir)).catch(() => undefined);
    const state = `${stamp} ${prices?.ino}:${prices?.mtimeMs}`;
    // A file that is caught half written can be valid and yet lack its budget, so it must have come to rest.
    const atRest = urgent || state === this.#seen;
    this.#seen = state;
    if (!atRest || state === this.#loaded) return undefined;

    const { config, errors, warnings } = await loadWithPrices(settings, {}, this.inForce);
    // A save may have begun while the files were read.
    if (!urgent && (await configStamp(settings.configDir, settings.keyFiles)) !== stamp) return undefined;
    this.#loaded = state;
    for (const issue of warnings) log.warn({ issue: formatIssue(issue) }, 'the configuration may not do what is meant');
    for (const issue of errors) log.error({ issue: formatIssue(issue) }, 'the configuration is refused');
    this.fault = config ? undefined : errors.map(formatIssue).join(' ');
    return config && { config, stamp };
  }
}
