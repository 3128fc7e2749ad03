import type { Usage } from '../../libs/pricing/types.ts';
import type { Claim, Entry, Grant, Refusal, Result } from '../../libs/scheduling/claim.ts';
import { Scheduler } from '../../libs/scheduling/scheduler.ts';
import type { Offer } from '../../libs/scheduling/seat.ts';

const TICK_MS = 50;

export interface Ask extends Partial<Claim> {
  /** How long its answer takes. Default: 1 s. */
  answerMs?: number;
  /** Called when it is answered. */
  next?(): void;
}

/** One request, as the simulation saw it. */
export interface Ride {
  claim: Claim;
  askedAt: number;
  grant?: Grant;
  grantedAt?: number;
  /** After the load, if it needed one. */
  startedAt?: number;
  endedAt?: number;
  refusal?: Refusal;
  recalled?: boolean;
}

interface Server {
  models: Offer[];
  readyAt: number;
  running: Set<Ride>;
}

export const usageOf = (fields: Partial<Usage>): Usage => ({
  ...{ input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0, estimated: false },
  ...fields,
});

/** Prefixes of a prompt made of named blocks of 500 tokens each. */
export const blocks = (...names: string[]) =>
  names.map((_, n) => ({
    hash: names.slice(0, n + 1).join(),
    tokens: (n + 1) * 500,
    textBytes: (n + 1) * 1500,
    point: [n, 0] as const,
  }));

/** The scheduler on a clock of its own, with nodes that swap as llama-swap does and one provider, `acme`. */
export class Simulation {
  now = 0;
  readonly rides: Ride[] = [];
  /** `<node> <model>`, in order. */
  readonly loads: string[] = [];
  /** What the upstream reports of a call, decided when it starts. */
  upstream: (ride: Ride) => Partial<Result> & { extraMs?: number } = () => ({});
  readonly scheduler = new Scheduler({
    granted: (entry, grant) => this.#start(entry, grant),
    recalled: (entry) => this.#after(0, () => this.#end(entry, undefined)),
  });
  readonly servers = new Map<string, Server>();
  readonly #open = new Map<Entry, { ride: Ride; ask: Ask }>();
  #events: { at: number; run(): void }[] = [];

  /** Each node is a list of models, which by default have 4 slots and take 20 s to load. */
  constructor(...nodes: Partial<Offer>[][]) {
    for (const [n, models] of nodes.entries()) {
      const offers = models.map((model) => ({ id: 'a', slots: 4, loaded: false, loadMs: 20_000, ...model }));
      this.servers.set(`n${n}`, { models: offers, readyAt: 0, running: new Set() });
    }
    this.advertise();
  }

  advertise(): void {
    const lanes = new Map([['acme', { slots: 256 }]]);
    for (const { id, slots } of [...this.servers.values()].flatMap(({ models }) => models)) {
      lanes.set(id, { slots: slots + (lanes.get(id)?.slots ?? 0) });
    }
    const nodes = [...this.servers].map(([queue, { models }]) => ({ queue, models: structuredClone(models) }));
    this.scheduler.update({ lanes, nodes }, this.now);
  }

  /** Without a model, it goes to the provider. */
  ask(ask: Ask = {}): Ride {
    const claim: Claim = {
      ...{ id: `${this.rides.length}`, lane: ask.model ?? 'acme', route: ask.model ?? 'acme/big', client: 'app' },
      ...{ weight: 1, rank: 0, waitedMs: 0, startWithinMs: Infinity, maxWaitMs: 30_000 },
      promptTokens: ask.prefixes?.at(-1)?.tokens ?? 10,
      ...ask,
    };
    const entry: Entry = { claim, owner: 'owner', since: this.now };
    const ride: Ride = { claim, askedAt: this.now };
    this.rides.push(ride);
    this.#open.set(entry, { ride, ask });
    ride.refusal = this.scheduler.submit(entry, this.now);
    if (ride.refusal) this.#open.delete(entry);
    return ride;
  }

  askMany(count: number, ask: Ask | ((n: number) => Ask)): Ride[] {
    return Array.from({ length: count }, (_, n) => this.ask(typeof ask === 'function' ? ask(n) : ask));
  }

  /** Callers that each ask again when they are answered, until `next` gives nothing. */
  callers(count: number, next: () => Ask | undefined): void {
    const again = (): void => {
      const ask = next();
      if (ask) this.ask({ ...ask, next: again });
    };
    for (let n = 0; n < count; n++) again();
  }

  /** Runs for so long, or until everything is answered. */
  run(ms = Infinity): void {
    const end = this.now + ms;
    while (ms === Infinity ? this.#open.size + this.#events.length > 0 : this.now < end) {
      if (this.now > 1e8) throw new Error('Something waits for ever.');
      this.now = Math.min(this.now + TICK_MS, end, ...this.#events.map(({ at }) => at));
      const due = this.#events.filter(({ at }) => at <= this.now);
      this.#events = this.#events.filter(({ at }) => at > this.now);
      for (const { run } of due) run();
      this.scheduler.review(this.now);
    }
  }

  #after(ms: number, run: () => void): void {
    this.#events.push({ at: this.now + ms, run });
  }

  #start(entry: Entry, grant: Grant): void {
    const { ride, ask } = this.#open.get(entry)!;
    const server = this.servers.get(grant.node!);
    if (server) this.#enter(server, grant.node!, ride);
    Object.assign(ride, { grant, grantedAt: this.now, startedAt: Math.max(this.now, server?.readyAt ?? 0) });
    const { extraMs = 0, ...result } = this.upstream(ride);
    this.#after(ride.startedAt! - this.now + extraMs + (ask.answerMs ?? 1000), () =>
      this.#end(entry, { end: 'answered', ...result }),
    );
  }

  #enter(server: Server, node: string, ride: Ride): void {
    const offer = server.models.find(({ id }) => id === ride.claim.model)!;
    const others = [...server.running].map(({ claim }) => claim.model!);
    if (others.filter((id) => id === offer.id).length >= offer.slots) throw new Error(`${node} has no slot.`);
    server.running.add(ride);
    if (offer.loaded || others.includes(offer.id)) return;
    if (others.some((id) => !offer.loadsBeside?.includes(id))) throw new Error(`${node} was not drained.`);
    for (const other of server.models) other.loaded &&= offer.loadsBeside?.includes(other.id) === true;
    this.loads.push(`${node} ${offer.id}`);
    server.readyAt = this.now + offer.loadMs!;
    this.#after(offer.loadMs!, () => {
      offer.loaded = true;
      this.advertise();
    });
  }

  #end(entry: Entry, result: Result | undefined): void {
    const { ride, ask } = this.#open.get(entry) ?? {};
    if (!ride) return;
    this.#open.delete(entry);
    Object.assign(ride, { endedAt: this.now, recalled: !result });
    this.servers.get(ride.grant!.node!)?.running.delete(ride);
    this.scheduler.release(entry, result, this.now);
    this.scheduler.review(this.now);
    // A caller takes a moment to ask again, and by then its slot may be gone.
    if (ask?.next) this.#after(2, ask.next);
  }
}
