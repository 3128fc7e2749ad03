import { Features } from './features.ts';
import { focus, type Part } from './focus.ts';
import { hashText, mix } from './hash.ts';
import { LinearModel } from './linear-model.ts';
import { outerSentences, type Sentence } from './sentences.ts';
import { starterExamples, starterLines } from './starter.ts';
import type { StaticEmbedder, Word } from './static-embedder.ts';
import { STATIC_DIMENSIONS } from './token-vectors.ts';
import { addRow, normalize } from './vectors.ts';

const ENDING = hashText('ending:');
const SOURCED = hashText('sourced:');
/** The weights of features, beside that of a sentence's words, which is 1. */
const WEIGHTS = { ending: 0.3, sentenceLength: 0.1, requestLength: 0.3, sourced: 0.5, kind: 0.9 };
const NEGLIGIBLE_WEIGHT = 0.02;
const QUOTED_WEIGHT = 0.15;
/** Requests far outnumber the other sentences that teach the roles. */
const COPIES_OF_OTHER_ROLES = 4;
const REPEATED_ROLES = [0.01, 0, 0.99];
const LEAST_REPEATED_WORDS = 4;

/** What a text asks, with its preamble left out. */
export interface Reading {
  /** The sentences that count, and their words. */
  text: string;
  words: Word[];
  /** Its vector is the static embedding of those sentences. */
  features: Features;
}

function sentenceFeatures(words: readonly Word[], vector: Float32Array): Features {
  const features = new Features(vector);
  features.add(mix(ENDING, words.at(-1)?.id ?? 0), WEIGHTS.ending);
  features.addLength(words.length, WEIGHTS.sentenceLength);
  features.addWords(words, 1 / Math.sqrt(words.length));
  return features;
}

/** Finds the request in a text. It looks at that text alone, so the same text always reads the same. */
export class Reader {
  readonly #embedder: StaticEmbedder;
  /** Tells a request, material and a standing instruction apart, in that order. */
  readonly #roles: LinearModel;
  /** Room for the vector of each sentence of the text in hand. Allocating them would take longer than filling them. */
  readonly #vectors: Float32Array[] = [];

  static async load(embedder: StaticEmbedder): Promise<Reader> {
    const requests = (await starterExamples())
      .map(({ text }) => text)
      .filter((text) => outerSentences(text).length === 1);
    const others = [await starterLines('material.txt'), await starterLines('standing.txt')];
    const samples = [requests, ...others].flatMap((texts, label) =>
      texts.flatMap((text) => {
        const words = embedder.words(text);
        const vector = new Float32Array(STATIC_DIMENSIONS);
        embedder.addWords(vector, words);
        return Array(label === 0 ? 1 : COPIES_OF_OTHER_ROLES).fill({
          features: sentenceFeatures(words, vector),
          label,
        });
      }),
    );
    return new Reader(embedder, await LinearModel.fit(3, samples));
  }

  private constructor(embedder: StaticEmbedder, roles: LinearModel) {
    this.#embedder = embedder;
    this.#roles = roles;
  }

  read(text: string): Reading {
    const sentences = outerSentences(text);
    const parts = sentences.map((sentence, at) => this.#part(sentence, at, sentences));
    const { weights, requestWords, sourced } = focus(parts);
    const size = Math.sqrt(parts.reduce((sum, { words }, at) => sum + (weights[at] as number) ** 2 * words.length, 0));

    const features = new Features(new Float32Array(STATIC_DIMENSIONS));
    const kinds = new Map<number, number>();
    const reading: Reading = { text: '', words: [], features };
    for (const [at, { words }] of parts.entries()) {
      const weight = weights[at] as number;
      if (weight < NEGLIGIBLE_WEIGHT) continue;
      addRow(features.vector, this.#vectors[at] as Float32Array, 0, weight);
      features.addWords(words, weight / size);
      for (const word of words) for (const kind of word.kinds) kinds.set(kind, (kinds.get(kind) ?? 0) + weight);
      if (weight < QUOTED_WEIGHT) continue;
      reading.text += `${sentences[at]?.text}\n`;
      reading.words.push(...words);
    }
    // The tenth word of a kind says less than the first, and one word says less in a long text.
    for (const [kind, count] of kinds) features.add(kind, (WEIGHTS.kind * Math.log2(1 + count)) / Math.sqrt(size));
    features.add(SOURCED, WEIGHTS.sourced * sourced);
    features.addLength(requestWords, WEIGHTS.requestLength);
    normalize(features.vector);
    return reading;
  }

  #part({ text, paragraph }: Sentence, at: number, all: readonly Sentence[]): Part {
    const words = this.#embedder.words(text);
    this.#vectors[at] ??= new Float32Array(STATIC_DIMENSIONS);
    const vector = this.#vectors[at].fill(0);
    this.#embedder.addWords(vector, words);
    if (all.length === 1) return { words, paragraph, request: 1, standing: 0 };
    const repeated =
      words.length >= LEAST_REPEATED_WORDS && all.some((other, place) => place !== at && other.text === text);
    const [request = 0, , standing = 0] = repeated
      ? REPEATED_ROLES
      : this.#roles.predict(sentenceFeatures(words, vector));
    return { words, paragraph, request, standing };
  }
}
