import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { readSettings } from '../../libs/config/settings.ts';
import { ROLES } from '../../libs/fleet/advert.ts';
import { type PrivateRedis, startRedis } from '../../libs/setup/redis.ts';
import { PRICES, PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway, nodeEnv } from '../support/gateway.ts';
import type { TurnoutProcess } from '../support/turnout-process.ts';
import { type SimulatedNode, startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';
import { DOLLARS_PER_MILLION_OUTPUT } from './questions.ts';
import { RedisRelay } from './redis-relay.ts';

/** Few, so that a lane's job often holds more attempts than an executor has room for. */
const PROVIDER_SLOTS = 8;

const auto = {
  local_model: 'small',
  rules: [
    { name: 'hard work', when: { difficulty: ['hard'] }, route: 'acme/big' },
    { name: 'the rest', route: 'local' },
  ],
  fallback: ['local', 'acme/big'],
};

/** Two processes of each role, two nodes and a provider, on a Redis that they reach through relays. */
export class Rig {
  gateway!: Gateway;
  provider!: Awaited<ReturnType<typeof startProvider>>;
  nodes: SimulatedNode[] = [];
  /** Goes past the relays. */
  redis!: Redis;
  readonly #relays: RedisRelay[] = [];
  #redisDir = '';
  #server: PrivateRedis | undefined;

  async start(): Promise<void> {
    this.#redisDir = await mkdtemp(join(tmpdir(), 'turnout-'));
    const redisUrl = await this.startRedis();
    this.redis = new Redis(redisUrl, { maxRetriesPerRequest: null, retryStrategy: () => 50 });
    this.redis.on('error', () => undefined);
    const prices = { output: DOLLARS_PER_MILLION_OUTPUT };
    this.provider = await startProvider({ key: PROVIDER_KEY, prices });
    this.nodes = await Promise.all([0, 1].map(() => startNode({ preload: ['small'], slots: 8 })));
    const acme = { prices: { big: { ...PRICES, ...prices } }, concurrency: PROVIDER_SLOTS, timeout_seconds: 5 };
    this.gateway = await Gateway.start({
      redisUrl,
      layout: [['control']],
      providers: { acme: { upstream: this.provider, ...acme } },
      profiles: { profiles: { auto } },
    });
    for (const [index, node] of this.nodes.entries()) {
      const started = ROLES.filter((role) => role !== 'control' || index > 0).map(async (role) => {
        const relay = await new RedisRelay(redisUrl).listen();
        this.#relays.push(relay);
        await this.gateway.spawn([role], { REDIS_URL: relay.url, ...(role === 'executor' && nodeEnv(node)) });
      });
      await Promise.all(started);
    }
    await this.gateway.settled();
  }

  get upstreams() {
    return [this.provider, ...this.nodes];
  }

  relayOf({ env }: TurnoutProcess): RedisRelay {
    return this.#relays.find(({ url }) => url === env.REDIS_URL)!;
  }

  async startRedis(): Promise<string> {
    this.#server = await startRedis({ ...readSettings({}, process.env), dataDir: this.#redisDir }, () => undefined);
    return this.#server.url;
  }

  async stopRedis(): Promise<void> {
    await this.#server?.stop();
  }

  async signalRedis(): Promise<(signal: NodeJS.Signals) => void> {
    const pid = Number(/process_id:(\d+)/.exec(await this.redis.info('server'))![1]);
    return (signal) => process.kill(pid, signal);
  }

  async stop(): Promise<void> {
    await this.gateway?.stop();
    this.redis?.disconnect();
    for (const relay of this.#relays) relay.close();
    await Promise.all([...this.upstreams.map((upstream) => upstream?.close()), this.stopRedis()]);
    await rm(this.#redisDir, { recursive: true });
  }
}
