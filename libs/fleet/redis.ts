import { readFileSync } from 'node:fs';
import { Redis, type RedisOptions } from 'ioredis';
import { packagePath } from '../common/package-path.ts';
import { causeOf, type Log, warner } from '../telemetry/log.ts';
import { Keys } from './keys.ts';
import { type RedisAddress, redisAddress } from './redis-url.ts';
import { absorbLateTlsErrors } from './tls-errors.ts';

const FORMAT = 1;
const CONNECT_MS = 20_000;
const RECONNECT_MS = 200;
const COMMAND_MS = 5000;
/** The longest that a command may block, well short of the silence that ends a connection. */
export const BLOCK_SECONDS = 2;

const COMMON: RedisOptions = {
  // A fixed delay reconnects within a second; the default back-off has taken 18.
  retryStrategy: () => RECONNECT_MS,
  // A hosted Redis fails over by moving its name, and leaves the old master running as a replica.
  reconnectOnError: ({ message }) => message.startsWith('READONLY'),
  protocol: 2,
  keepAlive: 5000,
  // A proxy or a NAT can drop a connection and tell neither side.
  socketTimeout: COMMAND_MS,
};

type Argument = string | number | Buffer;
export type Script = (keys: readonly string[], args: readonly Argument[]) => Promise<unknown>;

/** One process's connections to Redis. */
export class Store {
  readonly keys: Keys;
  /** For the request path: a command fails at once in an outage, and is never sent a second time. */
  readonly redis: Redis;
  /** For BullMQ's workers, which drop completions unless their commands wait through an outage. */
  readonly patient: Redis;
  readonly #address: RedisAddress;
  readonly #connections: Redis[] = [];
  readonly #warn: (error: unknown) => void;
  #runId: string | undefined;

  constructor(url: string, prefix: string, log: Log) {
    this.#address = redisAddress(url);
    if (this.#address.options.tls) absorbLateTlsErrors();
    this.keys = new Keys(prefix);
    this.#warn = warner(log, 'Redis cannot be reached');
    this.redis = this.connect({
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      commandTimeout: COMMAND_MS,
    });
    this.patient = this.connect({ maxRetriesPerRequest: null });
    this.redis.on('close', () => {
      this.#runId = undefined;
    });
    this.redis.on('ready', () => this.askRunId().catch(this.#warn));
  }

  /** Names this run of Redis: a restart or a failover changes it. Unknown for a moment after each connect. */
  get runId(): string | undefined {
    return this.#runId;
  }

  async askRunId(): Promise<string> {
    this.#runId = /run_id:(\w+)/.exec(await this.redis.info('server'))?.[1] ?? 'unnamed';
    return this.#runId;
  }

  get connected(): boolean {
    return this.redis.status === 'ready';
  }

  /** A further connection, for a caller that blocks or subscribes. */
  connect(options: RedisOptions): Redis {
    const { url } = this.#address;
    const all = { ...COMMON, ...this.#address.options, ...options };
    // BullMQ adds to the limit, which would turn 0, for none, into a small one.
    const connection = (url ? new Redis(url, all) : new Redis(all)).setMaxListeners(Infinity);
    this.#connections.push(connection.on('error', this.#warn));
    return connection;
  }

  /** Waits for Redis, and makes sure that what it holds is in a format this release reads. */
  async open(): Promise<void> {
    await this.#firstConnection();
    await this.redis.setnx(this.keys.format, FORMAT);
    const format = Number(await this.redis.get(this.keys.format));
    if (format !== FORMAT) {
      throw new Error(`Redis holds Turnout's state in format ${format}, and this release reads ${FORMAT}. Upgrade it.`);
    }
  }

  #firstConnection(): Promise<void> {
    return new Promise((resolve, reject) => {
      let cause = 'it does not answer';
      const timer = setTimeout(() => reject(new Error(`Cannot use Redis: ${cause}. Check REDIS_URL.`)), CONNECT_MS);
      this.redis.on('error', (error) => {
        cause = causeOf(error);
      });
      this.redis.once('ready', () => resolve(clearTimeout(timer)));
    });
  }

  /** Loads `scripts/<name>.lua`. Strings in its reply come back as buffers when `binary` is set. */
  script(name: string, { binary = false } = {}): Script {
    this.redis.defineCommand(name, { lua: readFileSync(packagePath('libs/fleet/scripts', `${name}.lua`), 'utf8') });
    const command: (...args: unknown[]) => Promise<unknown> = Reflect.get(this.redis, binary ? `${name}Buffer` : name);
    return (keys, args) => command.call(this.redis, keys.length, keys, args);
  }

  close(): void {
    for (const connection of this.#connections) connection.disconnect();
  }
}
