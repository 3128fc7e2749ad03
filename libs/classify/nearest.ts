import { dot } from './vectors.ts';

const SHORTLIST = 16;
const SIGN_BITS = 128;
const SIGN_WORDS = SIGN_BITS / 32;

export interface Match {
  row: number;
  similarity: number;
}

/** On which side of the centre a vector lies, along each axis. The axes of a longer vector share bits. */
function signs(vector: Float32Array, centre: Float32Array): Int32Array {
  const words = new Int32Array(SIGN_WORDS);
  for (let bit = 0; bit < SIGN_BITS; bit++) {
    let offset = 0;
    for (let axis = bit; axis < vector.length; axis += SIGN_BITS)
      offset += (vector[axis] as number) - (centre[axis] as number);
    words[bit >> 5] = (words[bit >> 5] as number) | (+(offset > 0) << bit);
  }
  return words;
}

/** Counts the bits of four words at once: in pairs, then in fours, then in bytes. Written out, as calls slow it. */
function countBits(a: number, b: number, c: number, d: number): number {
  const pairsA = (a - ((a >>> 1) & 0x55555555)) | 0;
  const pairsB = (b - ((b >>> 1) & 0x55555555)) | 0;
  const pairsC = (c - ((c >>> 1) & 0x55555555)) | 0;
  const pairsD = (d - ((d >>> 1) & 0x55555555)) | 0;
  const low =
    ((pairsA & 0x33333333) + ((pairsA >>> 2) & 0x33333333) + (pairsB & 0x33333333) + ((pairsB >>> 2) & 0x33333333)) | 0;
  const high =
    ((pairsC & 0x33333333) + ((pairsC >>> 2) & 0x33333333) + (pairsD & 0x33333333) + ((pairsD >>> 2) & 0x33333333)) | 0;
  const bytes = (low & 0x0f0f0f0f) + ((low >>> 4) & 0x0f0f0f0f) + (high & 0x0f0f0f0f) + ((high >>> 4) & 0x0f0f0f0f);
  return Math.imul(bytes, 0x01010101) >>> 24;
}

/**
 * Finds the vectors nearest to a query. Comparing signs, 32 axes at a time, picks a shortlist, and only that gets exact
 * cosines. A close vector is all but sure to be on it; the order among distant ones is approximate.
 */
export class NearestVectors {
  readonly #vectors: readonly Float32Array[];
  readonly #centre: Float32Array;
  readonly #signs: Int32Array;
  /** For the query in hand: in how many signs each row differs, and how many rows differ in each number of signs. */
  readonly #distances: Uint8Array;
  readonly #histogram = new Int32Array(SIGN_BITS + 1);

  constructor(vectors: readonly Float32Array[]) {
    this.#vectors = vectors;
    this.#centre = (vectors[0] ?? new Float32Array()).map(
      (_, axis) => vectors.reduce((sum, vector) => sum + (vector[axis] as number), 0) / vectors.length,
    );
    this.#signs = Int32Array.from(vectors.flatMap((vector) => [...signs(vector, this.#centre)]));
    this.#distances = new Uint8Array(vectors.length);
  }

  /** The nearest first; of equals, the earlier row. */
  find(query: Float32Array, count: number): Match[] {
    this.#measure(query);
    let limit = 0;
    for (let listed = 0; listed < SHORTLIST + count && limit <= SIGN_BITS; limit++) {
      listed += this.#histogram[limit] as number;
    }

    const distances = this.#distances;
    const matches: Match[] = [];
    for (let row = 0; row < distances.length; row++) {
      if ((distances[row] as number) >= limit) continue;
      const similarity = dot(query, this.#vectors[row] as Float32Array, 0);
      let place = matches.length;
      while (place > 0 && (matches[place - 1] as Match).similarity < similarity) place--;
      if (place < count) matches.splice(place, 0, { row, similarity });
      if (matches.length > count) matches.pop();
    }
    return matches;
  }

  #measure(query: Float32Array): void {
    const wanted = signs(query, this.#centre);
    const a = wanted[0] as number;
    const b = wanted[1] as number;
    const c = wanted[2] as number;
    const d = wanted[3] as number;
    const all = this.#signs;
    const distances = this.#distances;
    const histogram = this.#histogram.fill(0);
    for (let row = 0, at = 0; row < distances.length; row++, at += SIGN_WORDS) {
      const distance = countBits(
        a ^ (all[at] as number),
        b ^ (all[at + 1] as number),
        c ^ (all[at + 2] as number),
        d ^ (all[at + 3] as number),
      );
      distances[row] = distance;
      histogram[distance] = (histogram[distance] as number) + 1;
    }
  }
}
