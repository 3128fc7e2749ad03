import { Routine } from '../../libs/common/routine.ts';
import { configStamp, formatIssue, loadBuiltInConfig, loadConfig } from '../../libs/config/load.ts';
import type { Publisher } from '../../libs/config-writer/writer.ts';
import type { Host } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';

const POLL_MS = 250;

/** Publishes the configuration folder whenever it changes and is valid. */
export class ConfigWatcher implements Publisher {
  stamp = '';
  /** Why the folder, as it now is, was refused. */
  fault: string | undefined;
  readonly #host: Host;
  readonly #routine: Routine;
  #loaded = '';
  #seen = '';
  #urgent = false;

  constructor(host: Host) {
    const { log, checks, metrics } = host;
    this.#host = host;
    this.#routine = new Routine(POLL_MS, () => this.#look(), warner(log, 'cannot read the configuration folder'));
    checks.set('configuration folder', () => (this.fault === undefined ? undefined : { cause: this.fault }));
    metrics.gauge('config_valid', '1 while the configuration folder is valid.', [], () => [[{}, Number(!this.fault)]]);
  }

  publish(): Promise<void> {
    this.#urgent = true;
    return this.#routine.run();
  }

  stop(): Promise<void> {
    return this.#routine.stop();
  }

  async #look(): Promise<void> {
    const { configDir, keyFiles } = this.#host.settings;
    const urgent = this.#urgent;
    this.#urgent = false;
    const stamp = await configStamp(configDir, keyFiles);
    // A file that is caught half written can be valid and yet lack its budget, so it must have come to rest.
    const atRest = stamp === this.#seen;
    this.#seen = stamp;
    if (!urgent && (!atRest || stamp === this.#loaded)) return;
    this.#loaded = stamp;
    await this.#load(stamp);
  }

  async #load(stamp: string): Promise<void> {
    const { settings, fleet, log } = this.#host;
    const published = fleet.link.config;
    const { config, errors, warnings } = await loadConfig(settings.configDir, settings.keyFiles);
    for (const issue of warnings) log.warn({ issue: formatIssue(issue) }, 'the configuration may not do what is meant');
    for (const issue of errors) log.error({ issue: formatIssue(issue) }, 'the configuration is refused');
    this.fault = config ? undefined : errors.map(formatIssue).join(' ');
    const fallback = config || published.current ? undefined : await loadBuiltInConfig(settings.keyFiles);
    const next = config ?? fallback;
    if (next) await published.publish(next);
    if (!config) return;
    this.stamp = stamp;
    log.info({ version: published.version }, 'the configuration is published');
  }
}
