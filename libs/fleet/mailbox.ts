import { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { type Log, warner } from '../telemetry/log.ts';
import type { Messages } from './messages.ts';
import { BLOCK_SECONDS, type Store } from './redis.ts';

const RETRY_MS = 100;
const BLOCK_MS = BLOCK_SECONDS * 1000;
/** How long a dead process's unread messages stay in Redis. */
const INBOX_TTL_MS = 120_000;
const PEERS = { max: 4096 };
const NO_BYTES = Buffer.alloc(0);

type Kind = keyof Messages;
type Label = [kind: Kind, message: unknown, byteCount: number];

interface Parcel {
  labels: Label[];
  bytes: Buffer[];
}

type Events = { [K in Kind]: [message: Messages[K], from: string, bytes: Buffer] } & {
  /** Redis lost something that this process was sent. */
  gap: [from: string];
};

/**
 * Messages between processes, in order and once each. A process reads one stream, which outlives a reconnect. A sender
 * numbers its parcels and repeats one until Redis takes it, so the reader can drop a double and notice a gap.
 */
export class Mailbox extends EventEmitter<Events> {
  readonly #id: string;
  readonly #store: Store;
  readonly #warn: (error: unknown) => void;
  readonly #lastSent = new LRUCache<string, number>(PEERS);
  readonly #lastSeen = new LRUCache<string, number>(PEERS);
  #unsent = new Map<string, Parcel>();
  #sending: Promise<void> | undefined;
  #closed = false;

  constructor(id: string, store: Store, log: Log) {
    super();
    this.#id = id;
    this.#store = store;
    this.#warn = warner(log, 'messages between processes are delayed');
    // If Redis lost the last parcel for a peer, only a later one shows the gap.
    store.redis.on('ready', () => {
      for (const peer of [...this.#lastSent.keys()]) this.#parcelFor(peer);
    });
    this.#read(store.connect({ maxRetriesPerRequest: null }));
  }

  /** A message to this very process is delivered before `send` returns. */
  send<K extends Kind>(to: string, kind: K, message: Messages[K], bytes: Buffer = NO_BYTES): void {
    if (to === this.#id) {
      this.#deliver(kind, message, to, bytes);
      return;
    }
    const parcel = this.#parcelFor(to);
    parcel.labels.push([kind, message, bytes.length]);
    parcel.bytes.push(bytes);
  }

  /** Sends what is left, if Redis is there to take it. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#sending;
  }

  #deliver(kind: Kind, message: unknown, from: string, bytes: Buffer): void {
    (this as EventEmitter).emit(kind, message, from, bytes);
  }

  #parcelFor(to: string): Parcel {
    const parcel = this.#unsent.get(to) ?? { labels: [], bytes: [] };
    this.#unsent.set(to, parcel);
    this.#sending ??= this.#sendAll();
    return parcel;
  }

  async #sendAll(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#unsent.size > 0) {
      const parcels = [...this.#unsent];
      this.#unsent = new Map();
      await Promise.all(parcels.map(([to, parcel]) => this.#post(to, parcel)));
    }
    this.#sending = undefined;
  }

  async #post(to: string, { labels, bytes }: Parcel): Promise<void> {
    const { redis, keys } = this.#store;
    const number = (this.#lastSent.get(to) ?? 0) + 1;
    this.#lastSent.set(to, number);
    const fields = ['labels', JSON.stringify([this.#id, number, labels]), 'bytes', Buffer.concat(bytes)];
    for (;;) {
      try {
        await Promise.all([redis.xadd(keys.inbox(to), '*', ...fields), redis.pexpire(keys.inbox(to), INBOX_TTL_MS)]);
        return;
      } catch (error) {
        if (this.#closed) return;
        this.#warn(error);
        await delay(RETRY_MS);
      }
    }
  }

  async #read(reader: Redis): Promise<void> {
    const inbox = this.#store.keys.inbox(this.#id);
    let after = '0';
    while (!this.#closed) {
      try {
        const entries = (await reader.xreadBuffer('BLOCK', BLOCK_MS, 'STREAMS', inbox, after))?.[0]?.[1] ?? [];
        for (const [id, [, labels, , bytes]] of entries) {
          after = id.toString();
          this.#unpack(String(labels), bytes as Buffer);
        }
        // Not awaited, so it shares a round trip with the next read.
        if (entries.length > 0) reader.xdel(inbox, ...entries.map(([id]) => id)).catch(this.#warn);
      } catch (error) {
        if (!this.#closed) this.#warn(error);
        await delay(RETRY_MS);
      }
    }
  }

  #unpack(json: string, bytes: Buffer): void {
    const [from, number, labels] = JSON.parse(json) as [string, number, Label[]];
    const last = this.#lastSeen.get(from) ?? 0;
    if (number <= last) return;
    this.#lastSeen.set(from, number);
    if (number > last + 1) this.emit('gap', from);
    let offset = 0;
    for (const [kind, message, byteCount] of labels) {
      this.#deliver(kind, message, from, bytes.subarray(offset, offset + byteCount));
      offset += byteCount;
    }
  }
}
