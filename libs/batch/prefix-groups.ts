import { crc32 } from 'node:zlib';
import type { PrefixHash } from '../protocol/prefix.ts';
import { withRoom } from './with-room.ts';

/** No provider caches less, and a local model loses little by computing it again. */
export const MIN_SHARED_TOKENS = 1024;
const SLOTS = 2 ** 20;

/**
 * Finds the lines that share a prefix, in bounded memory. A new prefix may push an old one out of its slot, which
 * costs a cache hit and nothing else.
 */
export class PrefixGroups {
  /** For each line, the first line that has the longest of its repeated prefixes. */
  leaders = new Uint32Array();
  sharedTokens = new Uint32Array();
  #lines = 0;
  /** Pairs of a prefix's checksum and the first line that had it. */
  #table: Uint32Array | undefined;

  add(model: string, prefixes: readonly PrefixHash[]): void {
    const line = this.#lines++;
    let leader = line;
    let shared = 0;
    for (const { hash, tokens } of prefixes) {
      if (tokens < MIN_SHARED_TOKENS) continue;
      this.#table ??= new Uint32Array(SLOTS * 2);
      const slot = (crc32(hash.slice(0, 11) + model) % SLOTS) * 2;
      const checksum = crc32(hash.slice(11));
      if (this.#table[slot] !== checksum) this.#table.set([checksum, line], slot);
      else if (this.#table[slot + 1] !== line) [leader, shared] = [this.#table[slot + 1] as number, tokens];
    }
    this.leaders = withRoom(this.leaders, line);
    this.sharedTokens = withRoom(this.sharedTokens, line);
    this.leaders[line] = leader;
    this.sharedTokens[line] = shared;
    if (shared <= (this.sharedTokens[leader] as number)) return;
    // The leader had joined a group by a shorter prefix, before anyone repeated this one.
    this.leaders[leader] = leader;
    this.sharedTokens[leader] = shared;
  }
}
