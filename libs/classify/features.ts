import { hashText, mix } from './hash.ts';
import type { Word } from './static-embedder.ts';

const BIAS = hashText('bias:');
const LENGTH = hashText('length:');
const START = hashText('start:');
const BIAS_WEIGHT = 0.3;
const OPENING_WEIGHT = 3;
const PAIR_WEIGHT = 0.7;

/** What a linear model sees of a text: a dense vector, and values under hashed ids, which may repeat. */
export class Features {
  readonly ids = [BIAS];
  readonly values = [BIAS_WEIGHT];
  /** Of any length: only its direction counts. */
  vector: Float32Array;

  constructor(vector: Float32Array) {
    this.vector = vector;
  }

  add(id: number, value: number): void {
    this.ids.push(id);
    this.values.push(value);
  }

  /** A sentence's words and pairs of words. Its first word counts again, since that is where "write" and "why" stand. */
  addWords(words: readonly Word[], weight: number): void {
    let before = START;
    for (const { id } of words) {
      this.add(id, weight);
      this.add(mix(before, id), weight * (before === START ? OPENING_WEIGHT : PAIR_WEIGHT));
      before = id;
    }
  }

  /** Two overlapping steps, so that a length shares a feature with those about as long. */
  addLength(words: number, weight: number): void {
    const step = Math.round(2 * Math.log2(1 + words));
    this.add(mix(LENGTH, step), weight);
    this.add(mix(LENGTH, step + 1), weight);
  }
}
