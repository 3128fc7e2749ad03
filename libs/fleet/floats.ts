import type { Meter } from '../pricing/meters.ts';
import type { Nanos } from '../pricing/types.ts';
import type { Ask, Verdict } from './ledger-store.ts';

/** A float is worth a few holds, and doubles each time that it runs dry. */
const HOLDS = { least: 4, most: 256 };
/** It lapses when it has not been drawn on for this long. */
const LIFE_MS = 100;
/** It is at most this part of a budget, and there is none once this other part is spent or held. */
const LARGEST_PART = 0.01;
const AMPLE_PART = 0.9;

interface Float {
  meters: readonly Meter[];
  /** Set for a batch's float, which counts toward the batches' share. */
  share: number | undefined;
  /** Counted as held, and promised to no call. */
  nanos: Nanos;
  /** What it is topped up to. 0 until a call has wanted it. */
  size: Nanos;
  holds: number;
  ranDry: boolean;
  /** When Redis last agreed that the budgets are ample. */
  agreedAt: number;
  wantedAt: number;
  trimmedAt: number;
}

export interface TopUp {
  ask: Ask;
  decided(verdict: Verdict | undefined, now: number): void;
}

type Book = (meters: readonly Meter[], held: Nanos, forBatch: boolean) => void;

function keyOf({ meters, share }: Ask): string {
  let key = share === undefined ? '' : `${share} `;
  for (const { name, limit } of meters) if (limit) key += `${name} ${limit.nanos} `;
  return key + meters[0]?.name;
}

function emptyFloat({ meters, share }: Ask, now: number): Float {
  const holds = HOLDS.least;
  return { meters, share, nanos: 0, size: 0, holds, ranDry: false, agreedAt: 0, wantedAt: now, trimmedAt: now };
}

/**
 * Spares calls that follow each other closely the trip to Redis. While its budgets are far from spent, an owner keeps a
 * few holds' worth on hold for a moment, and makes its next holds out of that. Money only moves between a float, a hold
 * and spend, so the owner never has more than Redis granted it.
 */
export class Floats {
  readonly #floats = new Map<string, Float>();
  readonly #book: Book;

  constructor(book: Book) {
    this.#book = book;
  }

  /** Whether the whole of the ask could be taken out of a float. */
  draw(ask: Ask, now: number): boolean {
    const { meters, most } = ask;
    const float = this.#floats.get(keyOf(ask));
    if (!float) return false;
    float.wantedAt = now;
    let largest = Infinity;
    for (const { limit } of meters) if (limit) largest = Math.min(largest, Math.floor(limit.nanos * LARGEST_PART));
    if (most * HOLDS.least <= largest) float.size = Math.min(most * float.holds, largest);
    if (now - float.agreedAt > LIFE_MS * 2) return false;
    if (float.nanos < most) {
      float.ranDry = true;
      return false;
    }
    this.#add(float, -most);
    return true;
  }

  /** Takes what a call left of its hold. An account's first such call only says that another may follow. */
  refill(ask: Ask, left: Nanos, now: number): void {
    const key = keyOf(ask);
    const float = this.#floats.get(key);
    if (!float) this.#floats.set(key, emptyFloat(ask, now));
    else if (left > 0 && now - float.agreedAt <= LIFE_MS * 2) this.#add(float, left);
  }

  /** Gives back what is idle or surplus. The top-ups go to Redis after all other asks, so they block none. */
  review(now: number): TopUp[] {
    const topUps: TopUp[] = [];
    for (const [key, float] of this.#floats) {
      if (now - float.wantedAt > LIFE_MS) this.#drop(key, float);
      else if (float.size > 0) topUps.push(this.#topUp(key, float, now));
    }
    return topUps;
  }

  clear(): void {
    for (const [key, float] of this.#floats) this.#drop(key, float);
  }

  #topUp(key: string, float: Float, now: number): TopUp {
    if (float.ranDry) float.holds = Math.min(float.holds * 2, HOLDS.most);
    float.ranDry = false;
    if (now - float.trimmedAt >= LIFE_MS) {
      this.#add(float, Math.min(0, float.size - float.nanos));
      float.trimmedAt = now;
    }
    const nanos = Math.max(0, float.size - float.nanos);
    const meters = float.meters.map(({ name, limit }) => ({
      name,
      limit: limit && { ...limit, nanos: Math.floor(limit.nanos * AMPLE_PART) },
    }));
    return {
      ask: { meters, least: nanos, most: nanos, share: float.share },
      decided: (verdict, at) => {
        if (this.#floats.get(key) !== float) this.#book(float.meters, 0, false);
        else if (verdict?.kind !== 'held') this.#drop(key, float);
        else {
          this.#add(float, verdict.nanos);
          float.agreedAt = at;
        }
      },
    };
  }

  #add(float: Float, nanos: Nanos): void {
    float.nanos += nanos;
    this.#book(float.meters, nanos, float.share !== undefined);
  }

  #drop(key: string, float: Float): void {
    if (float.nanos > 0) this.#add(float, -float.nanos);
    this.#floats.delete(key);
  }
}
