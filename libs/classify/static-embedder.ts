import { contentKey } from './derived-cache.ts';
import type { Embedder } from './embedder.ts';
import { Glossary } from './glossary.ts';
import { hashText, mix, seededRandom } from './hash.ts';
import type { ModelFiles } from './onnx-model.ts';
import { starterLines } from './starter.ts';
import { STATIC_DIMENSIONS, tokenVectors } from './token-vectors.ts';
import { addRow, normalize } from './vectors.ts';
import { wordKinds } from './word-kinds.ts';

const MAX_CACHED_WORDS = 40_000;
/** BERT's vocabulary lists whole words from here on, the most frequent first. */
const FIRST_WORD_ID = 1996;
/** A word below this id is English, whatever the glossary makes of it. Rarer ones include "que" and "como". */
const FIRST_RARE_ID = 9000;
const HALF_WEIGHT_RANK = 40;
const LEAST_WEIGHT = 0.2;
const FOREIGN_WEIGHT = 0.6;
const NUMBER_WEIGHT = 0.1;
const FOREIGN_STEM_CHARS = 6;
/** A word that falls into shorter tokens than this is foreign, and the tokens' meanings are not its own. */
const LEAST_TOKEN_CHARS = 3;
/** Random rows beside the model's own. A pair of them stands for a word that means nothing to the model. */
const SPARE_ROWS = 2048;

export interface Word {
  /** A hash of the word in English, or of its stem if it is foreign. Numbers of one length share theirs. */
  id: number;
  kinds: readonly number[];
  /** The rows of the table that add up to its vector. */
  table: Float32Array;
  rows: readonly number[];
  /** How much it says about a text's subject, up to 1 for a rare word. */
  weight: number;
  /** `known` is a word of the model or the glossary, too long to be one by chance. */
  type: 'known' | 'strange' | 'number' | 'mark';
}

/** Embeds a text as the weighted mean of its words' vectors, in microseconds and without running the model. */
export class StaticEmbedder implements Embedder {
  readonly id: string;
  readonly #vocabulary: Map<string, number>;
  readonly #table: Float32Array;
  readonly #spare: Float32Array;
  readonly #glossary: Glossary;
  readonly #kindsOf: (word: string) => readonly number[];
  readonly #cache = new Map<string, Word>();

  static async load(model: ModelFiles, cacheDir: string): Promise<StaticEmbedder> {
    const tokens = await tokenVectors(model, cacheDir);
    return new StaticEmbedder(model, tokens, await starterLines('glossary.txt'), await starterLines('kinds.txt'));
  }

  private constructor(model: ModelFiles, tokens: Float32Array, glossary: string[], kinds: string[]) {
    this.id = contentKey(['static', model.id, ...glossary]);
    this.#vocabulary = model.vocabulary;
    this.#glossary = new Glossary(glossary);
    this.#kindsOf = wordKinds(kinds);
    this.#table = tokens;
    const random = seededRandom(1);
    this.#spare = new Float32Array(SPARE_ROWS * STATIC_DIMENSIONS).map(
      () => (random() < 0.5 ? -1 : 1) / Math.sqrt(STATIC_DIMENSIONS),
    );
  }

  async embed(text: string): Promise<Float32Array> {
    const vector = new Float32Array(STATIC_DIMENSIONS);
    this.addWords(vector, this.words(text));
    return normalize(vector);
  }

  words(text: string): Word[] {
    return this.#glossary.split(text).map((spelling) => this.#cache.get(spelling) ?? this.#learn(spelling));
  }

  addWords(vector: Float32Array, words: readonly Word[]): void {
    for (const { table, rows, weight } of words) {
      for (const row of rows) addRow(vector, table, row, weight / Math.sqrt(rows.length));
    }
  }

  #learn(spelling: string): Word {
    // Common words are back within a few texts, and a hit costs no bookkeeping as it would in an LRU.
    if (this.#cache.size >= MAX_CACHED_WORDS) this.#cache.clear();
    const word = this.#describe(
      spelling
        .normalize('NFKC')
        .replace(/[‘’]/, "'")
        .replace(/[“”«»„]/, '"'),
    );
    this.#cache.set(spelling, word);
    return word;
  }

  #describe(spelling: string): Word {
    if (!/\p{L}/u.test(spelling)) {
      const id = hashText(spelling.replace(/\d/g, '0'));
      const kinds = this.#kindsOf(spelling);
      return /\d/.test(spelling)
        ? { id, kinds, table: this.#spare, rows: [this.#spareRow(id)], weight: NUMBER_WEIGHT, type: 'number' }
        : { id, kinds, table: this.#spare, rows: [], weight: 0, type: 'mark' };
    }
    const isEnglish = /^[a-z]/.test(spelling) && (this.#vocabulary.get(spelling) ?? FIRST_RARE_ID) < FIRST_RARE_ID;
    const text = (!isEnglish && this.#glossary.english(spelling)) || spelling;
    const kinds = this.#kindsOf(text);
    const rows = /^[a-z]+$/.test(text) ? this.#tokens(text) : undefined;
    if (!rows) {
      const id = hashText(text.slice(0, FOREIGN_STEM_CHARS));
      const spare = [this.#spareRow(id), this.#spareRow(mix(id, 1))];
      return {
        id,
        kinds,
        table: this.#spare,
        rows: spare,
        weight: FOREIGN_WEIGHT,
        type: kinds.length > 0 ? 'known' : 'strange',
      };
    }
    const rank = Math.max(FIRST_WORD_ID, ...rows) - FIRST_WORD_ID;
    const weight = Math.max(LEAST_WEIGHT, rank / (rank + HALF_WEIGHT_RANK));
    return {
      id: hashText(text),
      kinds,
      table: this.#table,
      rows,
      weight,
      type: text.length > LEAST_TOKEN_CHARS ? 'known' : 'strange',
    };
  }

  /** WordPiece's longest-first split, given up as soon as the word proves foreign. The tokenizer's own is far slower. */
  #tokens(word: string): number[] | undefined {
    const most = Math.max(1, Math.floor(word.length / LEAST_TOKEN_CHARS));
    const ids: number[] = [];
    for (let rest = word; ids.length < most; ) {
      let end = rest.length;
      while (end > 1 && !this.#vocabulary.has(rest.slice(0, end))) end--;
      ids.push(this.#vocabulary.get(rest.slice(0, end)) ?? 0);
      if (end === rest.length) return ids;
      rest = `##${rest.slice(end)}`;
    }
    return undefined;
  }

  #spareRow(hash: number): number {
    return SPARE_ROWS - 1 - (hash % SPARE_ROWS);
  }
}
