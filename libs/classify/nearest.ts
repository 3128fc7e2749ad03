import { dot } from './vectors.ts';

const SHORTLIST = 32;

export interface Match {
  row: number;
  similarity: number;
}

function bitCount(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function addDistances(distances: Uint16Array, signs: Int32Array, wanted: number): void {
  for (let row = 0; row < signs.length; row++) {
    distances[row] = (distances[row] as number) + bitCount(wanted ^ (signs[row] as number));
  }
}

/** One bit for each axis: whether the vector lies above the centre. */
function signs(vector: Float32Array, centre: Float32Array): Int32Array {
  const bits = new Int32Array(Math.ceil(vector.length / 32));
  for (let axis = 0; axis < vector.length; axis++) {
    const above = Number((vector[axis] as number) > (centre[axis] as number));
    bits[axis >> 5] = (bits[axis >> 5] as number) | (above << (axis & 31));
  }
  return bits;
}

/**
 * Finds the vectors nearest to a query. Comparing signs, 32 axes at a time, picks a shortlist, and only that gets exact
 * cosines. A close vector is all but sure to be on it; the order among distant ones is approximate.
 */
export class NearestVectors {
  readonly #vectors: readonly Float32Array[];
  readonly #centre: Float32Array;
  /** For each 32 axes, the signs of every vector. */
  readonly #signs: Int32Array[];
  readonly #distances: Uint16Array;
  /** How many rows lie at each distance. */
  readonly #histogram: Uint32Array;

  constructor(vectors: readonly Float32Array[]) {
    this.#vectors = vectors;
    this.#centre = (vectors[0] ?? new Float32Array()).map(
      (_, axis) => vectors.reduce((sum, vector) => sum + (vector[axis] as number), 0) / vectors.length,
    );
    const rows = vectors.map((vector) => signs(vector, this.#centre));
    this.#signs = Array.from(rows[0] ?? [], (_, part) => Int32Array.from(rows, (row) => row[part] as number));
    this.#distances = new Uint16Array(vectors.length);
    this.#histogram = new Uint32Array(this.#centre.length + 1);
  }

  /** The nearest first; of equals, the earlier row. */
  find(query: Float32Array, count: number): Match[] {
    if (this.#vectors.length === 0) return [];
    const distances = this.#distances.fill(0);
    for (const [part, wanted] of signs(query, this.#centre).entries()) {
      addDistances(distances, this.#signs[part] as Int32Array, wanted);
    }
    const histogram = this.#histogram.fill(0);
    for (let row = 0; row < distances.length; row++) {
      const distance = distances[row] as number;
      histogram[distance] = (histogram[distance] as number) + 1;
    }
    let limit = 0;
    for (let listed = 0; listed < SHORTLIST + count && limit < histogram.length; limit++)
      listed += histogram[limit] as number;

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
}
