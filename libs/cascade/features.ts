import { Features } from '../classify/features.ts';
import { hashText, mix } from '../classify/hash.ts';

/** How much of a task is embedded. The model's time grows with it, and the words count in any case. */
export const EMBEDDED_TOKENS = 64;

const STEM_CHARS = 6;
const CUE_WEIGHT = 0.25;
const CUE_PAIR_WEIGHT = 0.1;
/** A long text holds words of most kinds by chance, so beyond this length cues count for less. */
const CUE_WORDS = 20;
const OPENING = hashText('opening:');

const MATERIAL_CHARS = 400;

/** Leaves out long material that follows "Summarise this:" or a code fence, whose topic would drown the request. */
export function requestIn(task: string): string {
  const [request = ''] = task.split(/:[ \t]*\r?\n|```/, 1);
  const after = task.startsWith('```', request.length) ? task.slice(task.lastIndexOf('```') + 3) : '';
  const kept = `${request} ${after}`.trim();
  return task.length - kept.length > MATERIAL_CHARS && /\s/.test(kept) ? kept : task;
}

export function stemsOf(task: string): string[] {
  return (task.toLowerCase().match(/\p{L}+/gu) ?? []).map((word) => word.slice(0, STEM_CHARS));
}

/** The kinds that a word is of, as hashes. */
export type Cues = (word: string) => number[];

export function parseCues(lines: readonly string[]): Cues {
  const kinds = new Map<string, number[]>();
  for (const [name, ...words] of lines.map((line) => line.split(' '))) {
    for (const word of words) kinds.set(word, [...(kinds.get(word) ?? []), hashText(`cue:${name}`)]);
  }
  const longest = Math.max(...[...kinds.keys()].map((word) => word.length));
  return (word) => {
    const found = [...(kinds.get(word) ?? [])];
    for (let end = Math.min(word.length, longest); end > 2; end--) {
      found.push(...(kinds.get(`${word.slice(0, end)}*`) ?? []));
    }
    return found;
  };
}

/**
 * An embedding knows a task's topic, which is just what misleads in "fix a typo in the security guide". The opening
 * word, pairs of words and kinds of words say what is to be done about that topic.
 */
export function featuresOf(task: string, vector: Float32Array, cues: Cues): Features {
  const features = new Features(vector);
  const words = task.toLowerCase().match(/[\p{L}\p{N}]+|["?;,:]/gu) ?? [];
  const weight = 1 / Math.sqrt(words.length);
  let before = OPENING;
  for (const word of words) {
    const stem = hashText(word.slice(0, STEM_CHARS));
    features.add(stem, weight);
    features.add(mix(before, stem), weight);
    before = stem;
  }

  const fade = Math.min(1, CUE_WORDS / words.length);
  const kinds = [...new Set(words.flatMap(cues))].sort();
  const opening = [...new Set(cues(words[0] ?? ''))].map((kind) => mix(OPENING, kind));
  for (const kind of opening) features.add(kind, CUE_WEIGHT);
  for (const [at, kind] of kinds.entries()) {
    features.add(kind, fade * CUE_WEIGHT);
    for (const other of [...opening, ...kinds.slice(0, at)])
      features.add(mix(other, kind), fade ** 2 * CUE_PAIR_WEIGHT);
  }
  features.addLength(Math.min(words.length, CUE_WORDS), CUE_WEIGHT);
  return features;
}
