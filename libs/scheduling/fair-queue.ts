import { ASSUMED_OUTPUT_TOKENS, BATCH, type Claim, type Entry, LIVE } from './claim.ts';

/** How far into a flow a policy may look for a better claim than the oldest. It bounds the cost of a choice. */
const LOOK_AHEAD = 32;

/** The claims of one client, class, batch and route, oldest first. */
export class Flow {
  readonly entries = new Set<Entry>();
  /** Those with a reason to go early, wherever they stand. */
  readonly eager = new Set<Entry>();
  /** Of all its claims together. */
  promptTokens = 0;
  outputTokens = 0;

  get head(): Entry {
    return this.entries.values().next().value as Entry;
  }

  count({ promptTokens, outputTokens = ASSUMED_OUTPUT_TOKENS }: Claim, change: 1 | -1): void {
    this.promptTokens += change * promptTokens;
    this.outputTokens += change * outputTokens;
  }

  *candidates(): Iterable<Entry> {
    for (const set of [this.entries, this.eager]) {
      let left = LOOK_AHEAD;
      for (const entry of set) {
        if (left-- === 0) break;
        yield entry;
      }
    }
  }
}

/** One client in one class. */
interface Account {
  rank: number;
  weight: number;
  size: number;
  /** Grants received, over weight. The account with the least goes next. */
  served: number;
  /** They take turns, from the first. */
  flows: Map<string, Flow>;
}

/** Some waiting claims and one that would join them. */
export interface Backlog {
  /** How many would go before it. */
  ahead: number;
  /** The same claim, at the mean size of them all. */
  mean: Claim;
}

const accountKey = ({ rank, client }: Claim): string => `${rank}/${client}`;
const flowKey = ({ batch, route }: Claim): string => `${batch}/${route}`;

/** A lane's waiting claims. Classes go in order; within one, clients take turns in proportion to their weights. */
export class FairQueue {
  size = 0;
  readonly #accounts = new Map<string, Account>();
  readonly #active = new Set<Account>();
  /** By rank, where a newcomer starts: it gets no credit for the time that it was away. */
  readonly #clocks = [0, 0, 0];
  /** Kept until the order changes, as every review asks for it. */
  #order: { batchFirst: boolean; flows: readonly Flow[] } | undefined;

  push(entry: Entry, eager: boolean): void {
    const { claim } = entry;
    const account = this.#accounts.get(accountKey(claim)) ?? {
      rank: claim.rank,
      weight: 1,
      size: 0,
      served: 0,
      flows: new Map(),
    };
    this.#accounts.set(accountKey(claim), account);
    if (account.size++ === 0) account.served = Math.max(account.served, this.#clocks[claim.rank] as number);
    account.weight = claim.weight;
    this.#active.add(account);
    const flow: Flow = account.flows.get(flowKey(claim)) ?? new Flow();
    account.flows.set(flowKey(claim), flow);
    if (flow.entries.size === 0) this.#order = undefined;
    flow.entries.add(entry);
    flow.count(claim, 1);
    if (eager) flow.eager.add(entry);
    this.size++;
  }

  remove(entry: Entry): void {
    const account = this.#accounts.get(accountKey(entry.claim));
    const flow = account?.flows.get(flowKey(entry.claim));
    if (!account || !flow?.entries.delete(entry)) return;
    flow.eager.delete(entry);
    flow.count(entry.claim, -1);
    this.size--;
    if (flow.entries.size === 0) {
      account.flows.delete(flowKey(entry.claim));
      this.#order = undefined;
    }
    if (--account.size === 0) this.#active.delete(account);
  }

  /** Removes a claim that got its grant, and counts that as its flow's turn. */
  serve(entry: Entry): void {
    const account = this.#accounts.get(accountKey(entry.claim)) as Account;
    const start = Math.max(account.served, this.#clocks[account.rank] as number);
    this.#clocks[account.rank] = start;
    account.served = start + 1 / account.weight;
    const key = flowKey(entry.claim);
    const flow = account.flows.get(key) as Flow;
    account.flows.delete(key);
    account.flows.set(key, flow);
    this.#order = undefined;
    this.remove(entry);
  }

  /** The flows, in the order in which they may take the next place. */
  flows(batchFirst = false): readonly Flow[] {
    if (this.#order?.batchFirst === batchFirst) return this.#order.flows;
    const place = ({ rank }: Account): number => (batchFirst && rank === BATCH ? LIVE - 1 : rank);
    const accounts = [...this.#active].sort((a, b) => place(a) - place(b) || a.served - b.served);
    const flows: Flow[] = [];
    for (const account of accounts) for (const flow of account.flows.values()) flows.push(flow);
    this.#order = { batchFirst, flows };
    return flows;
  }

  /** How many claims of the same client and class are waiting. */
  countOf(claim: Claim): number {
    return this.#accounts.get(accountKey(claim))?.size ?? 0;
  }

  /** About what would go before a live claim among those for its route: of all clients, and of its own. */
  backlogs(claim: Claim): { all: Backlog; own: Backlog } {
    const key = flowKey(claim);
    const own = this.#accounts.get(accountKey(claim));
    const turns = (own?.flows.get(key)?.entries.size ?? 0) / claim.weight;
    const among = (accounts: Iterable<Account>): Backlog => {
      let { promptTokens, outputTokens = ASSUMED_OUTPUT_TOKENS } = claim;
      let ahead = 0;
      for (const { rank, weight, flows } of accounts) {
        const flow = rank === claim.rank ? flows.get(key) : undefined;
        if (!flow) continue;
        const count = Math.min(flow.entries.size, turns * weight);
        ahead += count;
        promptTokens += (flow.promptTokens * count) / flow.entries.size;
        outputTokens += (flow.outputTokens * count) / flow.entries.size;
      }
      const mean = { ...claim, promptTokens: promptTokens / (ahead + 1), outputTokens: outputTokens / (ahead + 1) };
      return { ahead, mean };
    };
    return { all: among(this.#active), own: among(own ? [own] : []) };
  }
}
