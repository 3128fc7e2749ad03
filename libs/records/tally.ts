import { endedBefore, surplusConversations } from '../pricing/meters.ts';
import type { Nanos, Usage } from '../pricing/types.ts';

/** What money was spent for, beyond its client. */
export interface Purpose {
  batch?: string;
  tags?: readonly string[];
}

/** One paid attempt, settled by its owner. */
export interface Settlement extends Purpose {
  kind: 'settled';
  time: number;
  owner: string;
  meters: readonly string[];
  nanos: Nanos;
  attempt?: string;
  route?: string;
  /** Absent when the cost is the whole hold, or nothing. */
  usage?: Usage;
  /** All that a reservation cost. The entry may be repeated after a crash, and counts once. */
  whole?: true;
}

/** Money on hold for a provider's batch, until a `whole` settlement of the same owner. */
export interface Reserve {
  kind: 'reserved';
  time: number;
  owner: string;
  meters: readonly string[];
  nanos: Nanos;
}

/** An owner died with money on hold. Its part of each such meter is now its spend plus its holds. */
export interface Lapse {
  kind: 'lapsed';
  time: number;
  owner: string;
  parts: Record<string, Nanos>;
}

export type JournalEntry = Settlement | Reserve | Lapse;

interface OwnerTally {
  settledAt: number;
  sums: Record<string, Nanos>;
  lapse?: Lapse;
  reserved?: Nanos;
}

/** The journal, summed up by owner and meter. Plain data. */
export type Tally = Record<string, OwnerTally>;

export interface Part {
  owner: string;
  meter: string;
  nanos: Nanos;
  /** What a reservation still holds. Absent for any other owner. */
  reserved?: Nanos;
}

/** Entries may come in any order. */
export function addEntry(tally: Tally, entry: JournalEntry): void {
  const owner = tally[entry.owner] ?? { settledAt: 0, sums: {} };
  tally[entry.owner] = owner;
  if (entry.kind === 'lapsed') {
    if (entry.time > (owner.lapse?.time ?? 0)) owner.lapse = entry;
    return;
  }
  if (entry.kind === 'reserved') {
    owner.reserved ??= entry.nanos;
    for (const meter of entry.meters) owner.sums[meter] ??= 0;
    return;
  }
  if (entry.whole) owner.reserved = 0;
  owner.settledAt = Math.max(owner.settledAt, entry.time);
  for (const meter of entry.meters) {
    const sum = owner.sums[meter] ?? 0;
    owner.sums[meter] = entry.whole ? Math.max(sum, entry.nanos) : sum + entry.nanos;
  }
}

/** What each owner has spent on each meter. */
export function partsOf(tally: Tally): Part[] {
  return Object.entries(tally).flatMap(([owner, { settledAt, sums, lapse, reserved }]) => {
    // An owner that settles after its lapse was only paused, and its own figures stand.
    const lapsed = lapse && lapse.time > settledAt ? lapse.parts : {};
    return Object.keys({ ...sums, ...lapsed }).map((meter) => ({
      owner,
      meter,
      nanos: Math.max(sums[meter] ?? 0, lapsed[meter] ?? 0),
      reserved,
    }));
  });
}

export function forgetSurplus(tally: Tally): void {
  for (const { owner, meter } of surplusConversations(partsOf(tally))) {
    delete tally[owner]?.sums[meter];
    delete tally[owner]?.lapse?.parts[meter];
  }
}

export function forgetBefore(tally: Tally, day: string): void {
  for (const [name, owner] of Object.entries(tally)) {
    const counts = [owner.sums, owner.lapse?.parts ?? {}];
    for (const count of counts) {
      for (const meter of Object.keys(count)) if (endedBefore(meter, day)) delete count[meter];
    }
    if (counts.every((count) => Object.keys(count).length === 0)) delete tally[name];
  }
}
