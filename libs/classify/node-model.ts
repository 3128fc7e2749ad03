import { asObject, asObjects, tryParse } from '../protocol/json/values.ts';
import { contentKey, derived } from './derived-cache.ts';
import { addRow, normalize } from './vectors.ts';

const SIBYL_PREFIX = 'Instruct: Classify the kind of task and how hard it is for this request\nQuery: ';
const TEXTS_PER_CALL = 32;
const SIGNS_IN_KEY = 12;
/** The mean of fewer examples is mostly those examples themselves. */
const LEAST_TO_CENTRE = 50;

/** Gives the body of the reply of `/v1/embeddings`. A request waits for it if `urgent`. */
export type AskNode = (model: string, input: string[], urgent: boolean) => Promise<string>;

/** An embedding model on a node. */
export class NodeModel {
  readonly name: string;
  readonly #prefix: string;
  readonly #ask: AskNode;
  #mean: Float32Array | undefined;

  constructor(name: string, prefix: string | undefined, ask: AskNode) {
    this.name = name;
    this.#prefix = prefix ?? SIBYL_PREFIX;
    this.#ask = ask;
  }

  /**
   * The vectors of each set of examples, which the cache keeps. Behind one prefix all texts look alike, so what they
   * have in common is taken out of these and of all later vectors.
   */
  async embedExamples(sets: readonly (readonly string[])[], cacheDir: string): Promise<Float32Array[]> {
    const [probe = new Float32Array()] = await this.#fetch(['Hello'], false);
    // A name may come to mean another model, which shows in any one vector. Its signs outlast a GPU's rounding.
    const signs = probe.subarray(0, SIGNS_IN_KEY).map(Math.sign).join();
    const vectors: Float32Array[] = [];
    for (const texts of sets.filter(({ length }) => length > 0)) {
      const key = contentKey([`node ${probe.length} ${signs}`, this.name, this.#prefix, ...texts]);
      const rows = await derived(cacheDir, key, async () => {
        const all = new Float32Array(texts.length * probe.length);
        for (const [row, vector] of (await this.#fetch(texts, false)).entries()) all.set(vector, row * probe.length);
        return all;
      });
      for (let at = 0; at < rows.length; at += probe.length) vectors.push(rows.slice(at, at + probe.length));
    }
    const mean = new Float32Array(probe.length);
    if (vectors.length >= LEAST_TO_CENTRE) for (const vector of vectors) addRow(mean, vector, 0, 1 / vectors.length);
    this.#mean = mean;
    return vectors.map((vector) => this.#centred(vector));
  }

  async embed(texts: readonly string[]): Promise<Float32Array[]> {
    return (await this.#fetch(texts, true)).map((vector) => this.#centred(vector));
  }

  #centred(vector: Float32Array): Float32Array {
    if (vector.length !== this.#mean?.length) throw new Error('its vectors have changed their size');
    addRow(vector, this.#mean, 0, -1);
    return normalize(vector);
  }

  async #fetch(texts: readonly string[], urgent: boolean): Promise<Float32Array[]> {
    const vectors: Float32Array[] = [];
    for (let done = 0; done < texts.length; done += TEXTS_PER_CALL) {
      const input = texts.slice(done, done + TEXTS_PER_CALL).map((text) => this.#prefix + text.trim());
      const data = asObjects(asObject(tryParse(await this.#ask(this.name, input, urgent))).data);
      const found = data
        .sort((a, b) => Number(a.index) - Number(b.index))
        .map(({ embedding }) => Float32Array.from(Array.isArray(embedding) ? embedding : []));
      if (
        found.length !== input.length ||
        !found.every((vector) => vector.length > 0 && vector.every(Number.isFinite))
      ) {
        throw new Error('its reply does not hold one vector for each text');
      }
      vectors.push(...found.map(normalize));
    }
    return vectors;
  }
}
