import type { Claim, Entry, Grant, Result } from './claim.ts';
import type { Flow } from './fair-queue.ts';

/** A claim that can start now, and on which node if it is local. */
export interface Choice {
  entry: Entry;
  node?: string;
}

/** One kind of capacity. The scheduler says whose turn it is; a pool says what can start, and where. */
export interface Pool {
  /** Notes a new claim, and tells whether it has a reason to go before older ones. */
  arrive(entry: Entry, now: number): boolean;
  /** From the first flow that has a claim which can start. */
  choose(flows: readonly Flow[], now: number): Choice | undefined;
  /** The same, for a claim that nothing is waiting beside. */
  chooseAlone(entry: Entry, now: number): Choice | undefined;
  /** The least that a claim would wait, behind `ahead` others, for more than a slot. */
  waitMs(claim: Claim, ahead: number, now: number): number;
  take(choice: Choice, now: number): Grant;
  release(entry: Entry, result: Result | undefined, now: number): void;
}
