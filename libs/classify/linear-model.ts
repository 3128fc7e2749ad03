import { setImmediate } from 'node:timers/promises';
import type { Features } from './features.ts';
import { seededRandom } from './hash.ts';
import { addRow, dot, unitFactor } from './vectors.ts';

const BUCKETS = 2 ** 16;
const EPOCHS = 10;
const LEARNING_RATE = 0.5;
const STEPS_BETWEEN_PAUSES = 200;

export interface Sample {
  features: Features;
  label: number;
}

/** Logistic regression. The same samples always give the same model. */
export class LinearModel {
  /** The labels of one bucket lie together, so that a feature costs one miss of the processor's cache. */
  readonly #hashed: Float32Array;
  /** One vector for each label. */
  readonly #dense: Float32Array[];

  /** Pauses often, so that the thread keeps answering while it learns. */
  static async fit(labels: number, samples: readonly Sample[]): Promise<LinearModel> {
    const model = new LinearModel(labels, samples[0]?.features.vector.length ?? 0);
    const random = seededRandom(samples.length);
    let step = 0;
    for (let epoch = 0; epoch < EPOCHS; epoch++) {
      const shuffled = samples.map((sample) => ({ sample, place: random() })).sort((a, b) => a.place - b.place);
      for (const { sample } of shuffled) {
        model.#learn(sample, LEARNING_RATE * (1 - step / (EPOCHS * samples.length)));
        if (++step % STEPS_BETWEEN_PAUSES === 0) await setImmediate();
      }
    }
    return model;
  }

  private constructor(labels: number, dimensions: number) {
    this.#hashed = new Float32Array(BUCKETS * labels);
    this.#dense = Array.from({ length: labels }, () => new Float32Array(dimensions));
  }

  /** The probability of each label. */
  predict({ ids, values, vector }: Features): number[] {
    const hashed = this.#hashed;
    const factor = unitFactor(vector);
    const labels = this.#dense.length;
    const scores: number[] = [];
    let highest = Number.NEGATIVE_INFINITY;
    for (let label = 0; label < labels; label++) {
      let score = factor * dot(vector, this.#dense[label] as Float32Array, 0);
      for (let i = 0; i < ids.length; i++) {
        score += (values[i] as number) * (hashed[((ids[i] as number) & (BUCKETS - 1)) * labels + label] as number);
      }
      scores.push(score);
      highest = Math.max(highest, score);
    }
    let total = 0;
    for (const score of scores) total += Math.exp(score - highest);
    return scores.map((score) => Math.exp(score - highest) / total);
  }

  #learn({ features, label: right }: Sample, rate: number): void {
    const { ids, values, vector } = features;
    const factor = unitFactor(vector);
    for (const [label, probability] of this.predict(features).entries()) {
      const change = rate * (Number(label === right) - probability);
      addRow(this.#dense[label] as Float32Array, vector, 0, change * factor);
      for (let i = 0; i < ids.length; i++) {
        const at = ((ids[i] as number) & (BUCKETS - 1)) * this.#dense.length + label;
        this.#hashed[at] = (this.#hashed[at] as number) + change * (values[i] as number);
      }
    }
  }
}
