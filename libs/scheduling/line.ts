import { BATCH, blend, byUrgency, type Claim, type Entry, LIVE, type Result } from './claim.ts';
import { FairQueue, type Flow } from './fair-queue.ts';
import type { Pool } from './pool.ts';
import type { Demand } from './swaps.ts';

/** While live requests wait, batch lines get one grant in this many, and hold no larger a part of the slots. */
const BATCH_EVERY = 10;
const ANSWERS_TO_JUDGE = 8;
/** A queue that is empty for less than this has not ended. */
const BREAK_MS = 1000;

/** One lane inside the scheduler: what waits, what runs, and how long its answers take. */
export class Line {
  readonly pool: Pool;
  readonly queue = new FairQueue();
  /** In the whole fleet. */
  slots = 0;
  running = 0;
  #backlogSince = 0;
  #queuedAt = -Infinity;
  #runningBatch = 0;
  #grantsSinceBatch = 0;
  #answerMs: number | undefined;
  #answers = 0;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** A node counts its own slots. */
  hasRoom({ model }: Claim): boolean {
    return model !== undefined || this.running < this.slots;
  }

  /** In the order in which they may take the next place. */
  flows(): readonly Flow[] {
    return this.queue.flows(this.#grantsSinceBatch >= BATCH_EVERY - 1 && this.#runningBatch < this.slots / BATCH_EVERY);
  }

  push(entry: Entry, eager: boolean, now: number): void {
    if (this.queue.size === 0 && now - this.#queuedAt > BREAK_MS) this.#backlogSince = now;
    this.queue.push(entry, eager);
  }

  serve(entry: Entry, now: number): void {
    this.queue.serve(entry);
    this.#queuedAt = now;
  }

  started({ rank }: Claim): void {
    this.running++;
    if (rank === BATCH) this.#runningBatch++;
    this.#grantsSinceBatch = rank === LIVE ? this.#grantsSinceBatch + 1 : 0;
  }

  ended({ claim, grant, grantedAt = 0 }: Entry, result: Result | undefined, now: number): void {
    this.running--;
    if (claim.rank === BATCH) this.#runningBatch--;
    if (result?.end !== 'answered' || grant?.loading) return;
    this.#answers++;
    this.#answerMs = blend(this.#answerMs, result.tookMs ?? now - grantedAt);
  }

  /** How long `slots` would take to start `ahead` claims. 0 until that can be judged. */
  waitMs(ahead: number, slots: number): number {
    if (this.#answers < ANSWERS_TO_JUDGE || slots === 0) return 0;
    return (ahead * (this.#answerMs as number)) / slots;
  }

  /** What the swap policy needs to know of the flows that could start. */
  demand(open: readonly Flow[]): Demand | undefined {
    const heads = open.map(({ head }) => head);
    const first = heads.reduce((best, head) => (best && byUrgency(best, head) <= 0 ? best : head), heads[0]);
    if (first?.claim.model === undefined) return undefined;
    const { model, rank, maxWaitMs } = first.claim;
    const count = open.reduce((sum, flow) => sum + (flow.head.claim.rank === rank ? flow.entries.size : 0), 0);
    const batches = new Set(heads.map(({ claim }) => claim.batch));
    const backlogSince = this.#backlogSince;
    return { model, count, rank, since: first.since, maxWaitMs, batches, backlogSince, answerMs: this.#answerMs ?? 0 };
  }
}
