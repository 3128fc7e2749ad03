import { CALIBRATION, type Entry, type Result } from './claim.ts';
import { type Offer, Seat } from './seat.ts';

/** Until a node has measured a load. */
const ASSUMED_LOAD_MS = 10_000;
/** After this long without a call, what a node says of its models is newer than anything that we did. */
const SETTLED_MS = 2500;
/** A broken node fails fast, so it would otherwise get all the work. */
const BENCH_MS = 1000;
const FAILURES_TO_BENCH = 3;

/** A node as it advertises itself. */
export interface NodeOffer {
  /** The queue that only this node takes work from. */
  queue: string;
  name?: string;
  models: readonly Offer[];
  /** Its executor is in the scheduler's own process. */
  nearby?: boolean;
}

/** One node: which models it has in memory, what runs there, and which model is to load next. */
export class Node {
  readonly id: string;
  name = '';
  readonly seats = new Map<string, Seat>();
  /** While it is set, the models that it would evict get no more work. */
  next: Seat | undefined;
  loading: Seat | undefined;
  /** When the last load began, and when it ended. */
  loadBeganAt = -Infinity;
  readyAt = -Infinity;
  grantedAt = -Infinity;
  running = 0;
  nearby = false;
  #lastLoaded: Seat | undefined;
  #activeAt = -Infinity;
  #failures = 0;
  #benchedUntil = 0;

  constructor(id: string) {
    this.id = id;
  }

  update({ queue, name = queue, models, nearby = false }: NodeOffer, now: number): void {
    this.name = name;
    this.nearby = nearby;
    for (const [id, seat] of this.seats) {
      if (!models.some((offer) => offer.id === id)) seat.offer = { id, slots: 0, loaded: false };
    }
    for (const offer of models) {
      const seat = this.seats.get(offer.id) ?? new Seat(offer);
      seat.offer = offer;
      this.seats.set(offer.id, seat);
    }
    if (this.loading?.offer.loaded) this.#ready(now);
    // An advert that does not show our last load was made before it.
    if (this.#lastLoaded?.offer.loaded ?? true) this.#believeAdvert();
  }

  /** Takes up what changed without us: a model that expired, or one that someone else loaded. */
  settle(now: number): void {
    if (!this.#lastLoaded || this.running > 0 || now - this.#activeAt < SETTLED_MS) return;
    this.#lastLoaded = undefined;
    this.#believeAdvert();
  }

  isSuspect({ offer }: Seat, now: number): boolean {
    return offer.stalled === true || now < this.#benchedUntil;
  }

  loadMs(seat: Seat): number {
    const measured = [seat, ...this.seats.values()].find(({ offer }) => offer.loadMs !== undefined);
    return measured?.offer.loadMs ?? ASSUMED_LOAD_MS;
  }

  evictedBy(seat: Seat): Seat[] {
    return [...this.seats.values()].filter((other) => this.#evicts(seat, other));
  }

  /** Whether a model is to be served here, now or once the node has drained. */
  hosts(seat: Seat): boolean {
    return seat === this.next || (seat.resident && !(this.next && this.#evicts(this.next, seat)));
  }

  hasSlot(seat: Seat): boolean {
    if (seat.freeSlots === 0 || !this.hosts(seat)) return false;
    return seat.resident || this.evictedBy(seat).every(({ running }) => running.size === 0);
  }

  /** Calibration waits for an idle node, as even a spare slot would slow the other answers. */
  admits(rank: number): boolean {
    if (rank !== CALIBRATION) return true;
    return [...this.seats.values()].every(({ running }) =>
      [...running.keys()].every(({ claim }) => claim.rank === CALIBRATION),
    );
  }

  take(seat: Seat, entry: Entry, now: number): void {
    if (!seat.resident) {
      for (const evicted of this.evictedBy(seat)) this.#setResident(evicted, false);
      seat.resident = true;
      seat.tally.loads++;
      this.loading = seat;
      this.loadBeganAt = now;
      this.#lastLoaded = seat;
      this.next = undefined;
    }
    seat.take(entry);
    this.running++;
    this.grantedAt = now;
    this.#activeAt = now;
  }

  release(seat: Seat, entry: Entry, result: Result | undefined, now: number): void {
    seat.release(entry, result, now);
    this.running--;
    this.#activeAt = now;
    const end = result?.end;
    if (seat === this.loading && (end === 'answered' || seat.running.size === 0)) this.#ready(now);
    if (end === 'answered') this.#failures = 0;
    if (end === 'unreachable' || (end === 'failed' && ++this.#failures >= FAILURES_TO_BENCH)) {
      this.#benchedUntil = now + BENCH_MS;
    }
  }

  #evicts(seat: Seat, other: Seat): boolean {
    return other !== seat && other.resident && !seat.offer.loadsBeside?.includes(other.offer.id);
  }

  #ready(now: number): void {
    this.loading = undefined;
    this.readyAt = now;
  }

  #believeAdvert(): void {
    for (const seat of this.seats.values()) this.#setResident(seat, seat.offer.loaded || seat.running.size > 0);
  }

  #setResident(seat: Seat, resident: boolean): void {
    seat.resident = resident;
    if (!resident) seat.cache.clear();
  }
}

/** A model's seat, with the node that it is on. */
export interface Site {
  node: Node;
  seat: Seat;
}

/** The nodes that offer a model. Suspect ones count only if there is no other. */
export function sitesOf(nodes: Iterable<Node>, model: string, now: number): Site[] {
  const sites: Site[] = [];
  for (const node of nodes) {
    const seat = node.seats.get(model);
    if (seat?.offer.slots) sites.push({ node, seat });
  }
  const sound = sites.filter(({ node, seat }) => !node.isSuspect(seat, now));
  return sound.length > 0 ? sound : sites;
}
