export interface Claimant {
  client: string;
  weight: number;
  /** 0 goes before 1, whatever the weights. */
  rank: number;
}

interface Flow<T> {
  items: Set<T>;
  claimant: Claimant;
  /** Service received, over weight. The flow with the least goes next. */
  served: number;
}

const keyOf = ({ rank, client }: Claimant): string => `${rank}/${client}`;

/** Items in order of rank; within a rank, clients take turns in proportion to their weights. */
export class FairQueue<T> {
  size = 0;
  readonly #flows = new Map<string, Flow<T>>();
  /** By rank, where a newcomer starts: it gets no credit for the time that it was away. */
  readonly #clocks: number[] = [];

  *[Symbol.iterator](): Iterator<T> {
    for (const flow of this.#flows.values()) yield* flow.items;
  }

  countOf(claimant: Claimant): number {
    return this.#flows.get(keyOf(claimant))?.items.size ?? 0;
  }

  push(claimant: Claimant, item: T): void {
    const served = (this.#clocks[claimant.rank] ?? 0) + 1 / claimant.weight;
    const flow = this.#flows.get(keyOf(claimant)) ?? { items: new Set<T>(), claimant, served };
    this.#flows.set(keyOf(claimant), flow);
    flow.claimant = claimant;
    flow.items.add(item);
    this.size++;
  }

  remove(claimant: Claimant, item: T): void {
    const flow = this.#flows.get(keyOf(claimant));
    if (!flow?.items.delete(item)) return;
    this.size--;
    if (flow.items.size === 0) this.#flows.delete(keyOf(claimant));
  }

  shift(): T | undefined {
    let next: Flow<T> | undefined;
    for (const flow of this.#flows.values()) {
      if (!next || (flow.claimant.rank - next.claimant.rank || flow.served - next.served) < 0) next = flow;
    }
    if (!next) return undefined;
    const [item] = next.items;
    this.#clocks[next.claimant.rank] = next.served;
    next.served += 1 / next.claimant.weight;
    this.remove(next.claimant, item as T);
    return item;
  }
}
