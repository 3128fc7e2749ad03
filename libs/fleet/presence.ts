import { EventEmitter } from 'node:events';
import { LRUCache } from 'lru-cache';
import { Routine } from '../common/routine.ts';
import { type Log, warner } from '../telemetry/log.ts';
import type { Advert, Role } from './advert.ts';
import { type Census, takeCensus } from './census.ts';
import type { Notices } from './notices.ts';
import type { Script, Store } from './redis.ts';

const BEATS_PER_LEASE = 5;
/** After this many leases without Redis, a process stops counting on the others. */
const LEASES_CUT_OFF = 3;
const REMEMBER_DEPARTED_MS = 60_000;

interface Events {
  /** The census is new. */
  change: [];
  left: [member: string];
  /** The fleet had counted this process as dead, or Redis had forgotten it. */
  rejoined: [];
}

/** Who is in the fleet. Each process renews a lease, and one whose lease ends has died, as far as anyone can tell. */
export class Presence extends EventEmitter<Events> {
  readonly id: string;
  census: Census = takeCensus([], []);
  readonly #store: Store;
  readonly #notices: Notices;
  readonly #leaseMs: number;
  readonly #heartbeat: Script;
  readonly #routine: Routine;
  readonly #departed = new LRUCache<string, Advert>({ max: 1000, ttl: REMEMBER_DEPARTED_MS });
  #own: Advert = { roles: [] };
  #posted = '';
  #others = new Map<string, string>();
  #counted = '';
  #lastBeatAt = Date.now();
  #steadySince = Date.now();
  #forgottenAt = 0;

  constructor(id: string, store: Store, notices: Notices, leaseMs: number, log: Log) {
    super();
    // Every role listens for as long as the process runs, which Node would take for a leak.
    this.setMaxListeners(Infinity);
    this.id = id;
    this.#store = store;
    this.#notices = notices;
    this.#leaseMs = leaseMs;
    this.#heartbeat = store.script('heartbeat');
    this.#routine = new Routine(leaseMs / BEATS_PER_LEASE, () => this.#beat(), warner(log, 'a heartbeat failed'));
    notices.on('members', () => this.refresh());
    store.redis.on('ready', () => {
      this.#steadySince = Date.now();
      this.refresh();
    });
  }

  has(member: string): boolean {
    return member === this.id || this.#others.has(member);
  }

  /** The processes whose advert passes the test, this one first. */
  find(test: (advert: Advert) => boolean): string[] {
    const others = [...this.#others].filter(([, advert]) => test(JSON.parse(advert))).map(([member]) => member);
    return test(this.#own) ? [this.id, ...others] : others;
  }

  adverts(): Advert[] {
    return [this.#own, ...[...this.#others.values()].map((advert): Advert => JSON.parse(advert))];
  }

  refresh(): Promise<void> {
    return this.#routine.run();
  }

  /** Changes this process's advert. It counts here at once, and elsewhere once the promise resolves. */
  async advertise(change: Partial<Advert>): Promise<void> {
    this.#own = { ...this.#own, ...change };
    this.#count();
    if (JSON.stringify(this.#own) !== this.#posted) await this.refresh();
  }

  setRole(role: Role, serving: boolean): Promise<void> {
    const others = this.#own.roles.filter((held) => held !== role);
    return this.advertise({ roles: serving ? [...others, role] : others });
  }

  async leave(): Promise<void> {
    await this.#routine.stop();
    const { redis, keys } = this.#store;
    if (!this.#store.connected) return;
    await redis.multi().hdel(keys.members, this.id).zrem(keys.leases, this.id).exec();
    await this.#notices.post('members');
  }

  async #beat(): Promise<void> {
    const now = Date.now();
    if (now - this.#lastBeatAt > this.#leaseMs) this.#steadySince = now;
    // After an outage every lease has ended, and the first one back must give the others time to renew theirs.
    const mayDrop = this.#posted === '' || now - this.#steadySince > this.#leaseMs;
    const advert = JSON.stringify(this.#own);
    const { members, leases } = this.#store.keys;
    try {
      const reply = await this.#heartbeat([members, leases], [this.id, advert, this.#leaseMs, Number(mayDrop)]);
      const [absent, pairs] = reply as [number, string[]];
      this.#lastBeatAt = Date.now();
      if (absent && this.#posted !== '') this.#forgottenAt = now;
      // If Redis forgot this process, it may have forgotten the others, and they need time to say that they are there.
      const others = new Map(now - this.#forgottenAt < this.#leaseMs ? this.#others : []);
      for (let i = 0; i < pairs.length; i += 2) others.set(pairs[i] as string, pairs[i + 1] as string);
      others.delete(this.id);
      this.#see(others);
      if (absent) this.emit('rejoined');
      if (absent || advert !== this.#posted) await this.#notices.post('members');
      this.#posted = advert;
    } catch (error) {
      if (Date.now() - this.#lastBeatAt > this.#leaseMs * LEASES_CUT_OFF) this.#see(new Map());
      throw error;
    }
  }

  #see(others: Map<string, string>): void {
    const gone = [...this.#others].filter(([member]) => !others.has(member));
    this.#others = others;
    for (const [member, advert] of gone) this.#departed.set(member, JSON.parse(advert));
    for (const member of others.keys()) this.#departed.delete(member);
    this.#count();
    for (const [member] of gone) this.emit('left', member);
  }

  #count(): void {
    const adverts = [JSON.stringify(this.#own), ...this.#others.values()];
    const counted = [...adverts, ...this.#departed.keys()].join();
    if (counted === this.#counted) return;
    this.#counted = counted;
    const present = adverts.map((advert): Advert => JSON.parse(advert));
    this.census = takeCensus(present, [...this.#departed.values()]);
    this.emit('change');
  }
}
