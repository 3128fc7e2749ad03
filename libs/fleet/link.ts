import { randomBytes } from 'node:crypto';
import type { Settings } from '../config/settings.ts';
import { type Log, warner } from '../telemetry/log.ts';
import { Mailbox } from './mailbox.ts';
import { Notices } from './notices.ts';
import { Presence } from './presence.ts';
import { PublishedConfig } from './published-config.ts';
import { Queues } from './queues.ts';
import { Store } from './redis.ts';

/** One process's membership of the fleet: what every role needs, whatever its job. */
export class Link {
  readonly store: Store;
  readonly log: Log;
  readonly leaseMs: number;
  readonly notices: Notices;
  readonly presence: Presence;
  readonly mailbox: Mailbox;
  readonly config: PublishedConfig;
  readonly queues: Queues;

  private constructor(store: Store, leaseMs: number, log: Log) {
    const id = randomBytes(6).toString('hex');
    this.store = store;
    this.log = log;
    this.leaseMs = leaseMs;
    this.notices = new Notices(store);
    this.presence = new Presence(id, store, this.notices, leaseMs, log);
    this.mailbox = new Mailbox(id, store, log);
    this.config = new PublishedConfig(store, this.notices, log);
    this.queues = new Queues(store, log);
  }

  static async open(redisUrl: string, settings: Pick<Settings, 'redisPrefix' | 'leaseMs'>, log: Log): Promise<Link> {
    const store = new Store(redisUrl, settings.redisPrefix, log);
    await store.open().catch((error) => {
      store.close();
      throw error;
    });
    const link = new Link(store, settings.leaseMs, log);
    await link.notices.open();
    await Promise.all([link.presence.refresh(), link.config.refresh()]);
    return link;
  }

  /** A process has died, or some of what it said is lost. Either way, nothing that it had in hand can be trusted. */
  onLost(listener: (member: string) => void): void {
    this.presence.on('left', listener);
    this.mailbox.on('gap', listener);
  }

  /** Something happened that may have cost a queue a job. */
  onUpset(listener: () => void): void {
    this.onLost(listener);
    this.presence.on('rejoined', listener);
    this.store.redis.on('ready', listener);
  }

  async close(): Promise<void> {
    await Promise.all([this.config.stop(), this.mailbox.close()]);
    await this.presence.leave().catch(warner(this.log, 'cannot tell the fleet that this process has left'));
    this.store.close();
  }
}
