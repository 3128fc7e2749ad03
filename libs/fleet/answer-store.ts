import type { CacheSettings } from '../config/schemas/clients.ts';
import type { Link } from './link.ts';
import type { Script } from './redis.ts';

/** `claimed`: the caller is to get the answer, and then to call `land`, whether it got one or not. */
type Found =
  { kind: 'answer'; entry: Buffer; land?: undefined } | { kind: 'in flight' } | { kind: 'claimed'; land(): void };

/** The answer cache's part of Redis. */
export class AnswerStore {
  readonly #link: Link;
  readonly #warn: (error: unknown) => void;
  readonly #find: Script;
  readonly #keep: Script;

  constructor(link: Link, warn: (error: unknown) => void) {
    this.#link = link;
    this.#warn = warn;
    this.#find = link.store.script('findAnswer', { binary: true });
    this.#keep = link.store.script('keepAnswer');
  }

  /** A claim lasts for one lease, and is renewed for as long as its process lives. */
  async find(client: string, key: string, flightName: string): Promise<Found> {
    const { leaseMs, store } = this.#link;
    const flight = store.keys.flight(flightName);
    const found = (await this.#find([store.keys.answer(client, key), flight], [leaseMs])) as Buffer | number;
    if (typeof found !== 'number') return { kind: 'answer', entry: found };
    if (found === 0) return { kind: 'in flight' };
    const renewal = setInterval(() => store.redis.pexpire(flight, leaseMs).catch(this.#warn), leaseMs / 3);
    const land = (): void => {
      clearInterval(renewal);
      store.redis.del(flight).catch(this.#warn);
    };
    return { kind: 'claimed', land };
  }

  async keep(client: string, key: string, entry: Buffer, { ttl_seconds, max_mb }: CacheSettings): Promise<void> {
    const { keys } = this.#link.store;
    await this.#keep(
      [keys.answerExpiries(client), keys.answerSizes(client)],
      [keys.answer(client, ''), key, entry, ttl_seconds * 1000, Math.floor(max_mb * 2 ** 20)],
    );
  }
}
