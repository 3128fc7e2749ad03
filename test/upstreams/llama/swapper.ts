import { Refusal } from '../core/refusal.ts';
import { Engine } from './engine.ts';
import type { Counters, Model } from './model.ts';

/** As in llama-swap's configuration. Models in no group form one with the defaults. */
export interface Group {
  members: string[];
  /** One member at a time. Default: true. */
  swap?: boolean;
  /** Loading a member evicts the other groups. Default: true. */
  exclusive?: boolean;
  /** Other groups cannot evict it. */
  persistent?: boolean;
}

interface Process {
  model: Model;
  /** Present once it is ready. */
  engine?: Engine;
  /** The models that it replaced, while it starts. */
  evicted: string[];
  timer?: NodeJS.Timeout;
}

interface Ticket {
  model: Model;
  granted: boolean;
  resolve(engine: Engine): void;
  reject(refusal: Refusal): void;
}

/** An error of llama-swap itself, not of the server behind it. */
export function swapRefusal(status: number, message: string, type: string, code: string): Refusal {
  const body = { src: 'llama-swap', error: { message, type, param: null, code } };
  return new Refusal(status, message, { body, headers: status === 429 ? { 'retry-after': '1' } : {} });
}

/**
 * llama-swap's admission and swap rules. A request for a ready model goes straight through, even past older requests;
 * any other waits until the models that it would evict have nothing in flight.
 */
export class Swapper {
  readonly processes = new Map<string, Process>();
  readonly #tickets = new Set<Ticket>();
  readonly #groups: Group[];
  readonly #counters: Counters;

  constructor(groups: Group[], counters: Counters) {
    this.#groups = groups;
    this.#counters = counters;
  }

  preload(model: Model): void {
    this.processes.set(model.id, { model, engine: new Engine(model, this.#counters), evicted: [] });
    this.#armExpiry(model);
  }

  /** Admits a request. It counts against the limit, and later pins its model, until `leave` is called. */
  enter(model: Model): { engine: Promise<Engine>; leave(): void } {
    if (this.#ticketsOf(model.id).length >= model.concurrencyLimit) {
      this.#counters.refused++;
      throw swapRefusal(429, 'Too many requests', 'rate_limit_error', 'concurrency_limit');
    }
    let ticket: Ticket;
    const engine = new Promise<Engine>((resolve, reject) => {
      ticket = { model, granted: false, resolve, reject };
      this.#tickets.add(ticket);
      this.#advance(ticket);
    });
    const leave = (): void => {
      this.#tickets.delete(ticket);
      this.#armExpiry(model);
      this.#advanceAll();
    };
    return { engine, leave };
  }

  close(): void {
    this.#tickets.clear();
    for (const id of this.processes.keys()) this.#unload(id);
  }

  #advanceAll(): void {
    for (const ticket of this.#tickets) if (!ticket.granted) this.#advance(ticket);
  }

  #advance(ticket: Ticket): void {
    const { model } = ticket;
    const own = this.processes.get(model.id);
    if (own && !own.engine) return;
    const evict = [...this.processes.keys()].filter((id) => this.#evicts(model.id, id));
    const collides = [...this.processes].some(
      ([id, { engine, evicted }]) => !engine && (evict.includes(id) || evicted.includes(model.id)),
    );
    if (collides || evict.some((id) => this.#ticketsOf(id).some(({ granted }) => granted))) return;

    for (const id of evict) this.#unload(id);
    if (own?.engine) this.#grant(ticket, own.engine);
    else this.#load(model, evict);
  }

  #load(model: Model, evicted: string[]): void {
    const process: Process = { model, evicted };
    this.processes.set(model.id, process);
    this.#counters.loads++;
    this.#counters.loadOrder.push(model.id);
    process.timer = setTimeout(() => {
      if (model.broken) this.processes.delete(model.id);
      else process.engine = new Engine(model, this.#counters);
      for (const ticket of this.#ticketsOf(model.id)) {
        if (process.engine) {
          this.#grant(ticket, process.engine);
        } else {
          this.#tickets.delete(ticket);
          ticket.reject(swapRefusal(500, 'upstream command exited prematurely', 'server_error', 'internal_error'));
        }
      }
      this.#armExpiry(model);
      this.#advanceAll();
    }, model.loadMs);
  }

  #grant(ticket: Ticket, engine: Engine): void {
    ticket.granted = true;
    clearTimeout(this.processes.get(ticket.model.id)?.timer);
    ticket.resolve(engine);
  }

  #armExpiry({ id, ttlMs }: Model): void {
    const process = this.processes.get(id);
    if (!process?.engine || ttlMs === 0 || this.#ticketsOf(id).length > 0) return;
    clearTimeout(process.timer);
    process.timer = setTimeout(() => this.#unload(id), ttlMs);
  }

  #unload(id: string): void {
    const { timer, engine } = this.processes.get(id)!;
    clearTimeout(timer);
    engine?.stop();
    this.processes.delete(id);
  }

  #evicts(target: string, other: string): boolean {
    if (target === other) return false;
    const [own, theirs] = [target, other].map((id) => this.#groups.find(({ members }) => members.includes(id)));
    return own === theirs ? (own?.swap ?? true) : (own?.exclusive ?? true) && !theirs?.persistent;
  }

  #ticketsOf(id: string): Ticket[] {
    return [...this.#tickets].filter(({ model }) => model.id === id);
  }
}
