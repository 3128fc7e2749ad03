import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { GatewayError } from '../common/gateway-error.ts';
import { Routine } from '../common/routine.ts';
import type { Config } from '../config/config.ts';
import { type Log, warner } from '../telemetry/log.ts';
import type { Notices } from './notices.ts';
import type { Store } from './redis.ts';

const POLL_MS = 1000;

interface Snapshot {
  version: string;
  json: string;
}

/** The configuration that the fleet runs on: the last one that `control` found valid. */
export class PublishedConfig extends EventEmitter<{ change: [config: Config] }> {
  current: Config | undefined;
  version = '';
  readonly #store: Store;
  readonly #notices: Notices;
  readonly #routine: Routine;
  /** What this process published, kept to publish again if Redis loses it. */
  #own: Snapshot | undefined;
  #unpublished = false;

  constructor(store: Store, notices: Notices, log: Log) {
    super();
    this.#store = store;
    this.#notices = notices;
    this.#routine = new Routine(POLL_MS, () => this.#exchange(), warner(log, 'cannot sync the configuration'));
    notices.on('config', () => this.refresh());
  }

  refresh(): Promise<void> {
    return this.#routine.run();
  }

  /** For a request, which cannot go on without one. */
  get required(): Config {
    if (this.current) return this.current;
    const message = 'There is no configuration yet: the control role is not running.';
    throw new GatewayError({ status: 503, code: 'not_configured', message });
  }

  /** Applies here at once, and to the fleet as soon as Redis allows. */
  publish(config: Config): Promise<void> {
    const json = JSON.stringify(config);
    this.#own = { version: createHash('sha256').update(json).digest('hex').slice(0, 16), json };
    this.#unpublished = true;
    this.#adopt(this.#own);
    return this.refresh();
  }

  stop(): Promise<void> {
    return this.#routine.stop();
  }

  async #exchange(): Promise<void> {
    const { redis, keys } = this.#store;
    const version = await redis.hget(keys.config, 'version');
    const own = this.#own;
    if (own && (this.#unpublished || version === null)) {
      await redis.hset(keys.config, own);
      this.#unpublished = own !== this.#own;
      await this.#notices.post('config');
    } else if (version !== null && version !== this.version) {
      const snapshot = (await redis.hgetall(keys.config)) as Partial<Snapshot>;
      if (snapshot.json && !this.#unpublished) this.#adopt(snapshot as Snapshot);
    }
  }

  #adopt({ version, json }: Snapshot): void {
    if (version === this.version) return;
    this.current = JSON.parse(json) as Config;
    this.version = version;
    this.emit('change', this.current);
  }
}
