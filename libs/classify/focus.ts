import type { Word } from './static-embedder.ts';

/** How much less likely a request is for each sentence that lies between it and the nearer end of the text. */
const DEPTH_DISCOUNT = 0.3;
/** A shorter sentence may be a mere "Hi there!" before the real request. */
const FULL_REQUEST_WORDS = 6;
const SHARPNESS = 3;
/** The weight of all the material beside that of the request, when it is unrelated and when it belongs to it. */
const UNRELATED_MATERIAL = 0.12;
const RELATED_MATERIAL = 0.9;
/** "Fix this" leans on its material as much as a request of this many words does. */
const LEAST_REQUEST_WORDS = 10;
/** A single paragraph of more sentences may be a preamble with the question run in. */
const SHORT_TEXT_SENTENCES = 4;
const SUBJECT_WORD_WEIGHT = 0.9;
/** Material of this many words can be what a question is answered from. */
const SOURCE_WORDS = 30;

/** A sentence, with the probability that it asks for something and that it is a standing instruction. */
export interface Part {
  words: readonly Word[];
  paragraph: number;
  request: number;
  standing: number;
}

export interface Focus {
  /** For each part, from 0 to 1. */
  weights: number[];
  requestWords: number;
  /** From 0 to 1: how far the request is about a passage that comes with it. */
  sourced: number;
}

/** A part's shares in the request and in the material. What is left is preamble. */
interface Shares {
  part: Part;
  request: number;
  material: number;
}

/** From 0 to 1: how far a part's paragraph is free of standing instructions. A rule is known by its company. */
function companyOf(parts: readonly Part[], part: Part): number {
  let others = 0;
  let standing = 0;
  for (const other of parts) {
    if (other === part || other.paragraph !== part.paragraph) continue;
    others++;
    standing += other.standing;
  }
  return (1 - standing / (others + 0.5)) ** 2;
}

/** The likeliest request gets a share of exactly 1. */
function sharesOf(parts: readonly Part[], oneParagraph: boolean): Shares[] {
  const shares = parts.map((part, at) => {
    const depth = Math.min(at, parts.length - 1 - at);
    // With no paragraphs to go by, a question at either end has the preamble for company through no fault of its own.
    const company = oneParagraph && depth === 0 ? 1 : companyOf(parts, part);
    const fullness = Math.min(1, part.words.length / FULL_REQUEST_WORDS);
    const request = (part.request * company * fullness) / (1 + DEPTH_DISCOUNT * depth);
    return { part, request, material: (1 - part.standing) * company };
  });
  const best = Math.max(...shares.map(({ request }) => request));
  for (const share of shares) {
    share.request = (share.request / best) ** SHARPNESS;
    share.material *= 1 - share.request;
  }
  return shares;
}

/** From 0 to 1: how many of the request's rarer words the material has too. */
function relatedness(shares: readonly Shares[]): number {
  const subjects = new Set<number>();
  for (const { part } of shares.filter(({ request }) => request > 0.5)) {
    for (const { id, weight } of part.words) if (weight > SUBJECT_WORD_WEIGHT) subjects.add(id);
  }
  const asked = subjects.size;
  for (const { part } of shares.filter(({ material }) => material > 0.5)) {
    for (const { id, weight } of part.words) if (weight > SUBJECT_WORD_WEIGHT) subjects.delete(id);
  }
  return Math.min(1, (2 * (asked - subjects.size)) / (asked + 1));
}

/**
 * Decides how much each sentence counts. The likeliest request counts fully, standing instructions not at all, and
 * material such as pasted code about as much as the request at most, however long it is.
 */
export function focus(parts: readonly Part[]): Focus {
  const oneParagraph = parts[0]?.paragraph === parts.at(-1)?.paragraph;
  const shares = sharesOf(parts, oneParagraph);
  const requestWords = shares.reduce((sum, { part, request }) => sum + request * part.words.length, 0);
  const materialWords = shares.reduce((sum, { part, material }) => sum + material * part.words.length, 0);
  const balance = Math.sqrt(Math.max(LEAST_REQUEST_WORDS, requestWords) / materialWords);
  const related = relatedness(shares);
  const runIn = oneParagraph && parts.length > SHORT_TEXT_SENTENCES;
  const requestParagraph = runIn ? undefined : shares.find(({ request }) => request === 1)?.part.paragraph;

  const weights = shares.map(({ part, request, material }) => {
    const belonging = part.paragraph === requestParagraph ? 1 : related;
    const allowance = UNRELATED_MATERIAL + belonging * (RELATED_MATERIAL - UNRELATED_MATERIAL);
    return request + material * Math.min(1, allowance * balance);
  });
  return { weights, requestWords, sourced: related * Math.min(1, materialWords / SOURCE_WORDS) };
}
