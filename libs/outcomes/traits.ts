import { hashText, mix } from '../classify/hash.ts';
import { DIFFICULTIES, type Labels, TASKS } from '../classify/labels.ts';

/** Raise it with any change to what a column means or a scorer holds. A stored one of another version is fitted anew. */
export const TRAITS_VERSION = 4;
export const COLUMNS = 2 ** 18;
/** The first columns are those of the measures and the labels. Words are hashed into the rest. */
const FIRST_TASK = 4;
const FIRST_DIFFICULTY = FIRST_TASK + TASKS.length + 1;
const FIRST_WORD = FIRST_DIFFICULTY + DIFFICULTIES.length + 1;

/** In scripts without spaces, each character is a word. */
const WORD = /[a-z\u00c0-\u1fff\uac00-\ud7af]{1,24}|\d{1,12}|\S/g;
/** Forms of one word mostly share this many letters. */
const STEM_CHARS = 6;
/** Each of these tends to add a step, a condition or a comparison that the answer has to get right. */
const STEP_WORDS = new Set(
  `, and or not no never only except if but however unless while when then after before first second third next later
  ago remaining rest left than as twice half double triple times`.split(/\s+/),
);

/** What the scorer sees of a request. */
export interface Traits {
  /** How often each word and each pair of words occurs, by column. */
  words: Map<number, number>;
  /** The text's length, its number of steps, its usual line's length, and how alike its lines are. */
  measures: number[];
  /** The columns of its task and its difficulty. */
  labels: number[];
}

const place = (labels: readonly string[], label: string): number => labels.indexOf(label) + 1;

/** A number's size says something about the work, and its digits do not. */
const idOf = (word: string): number =>
  word >= '0' && word < ':' ? mix(0, word.length) : hashText(word.slice(0, STEM_CHARS));

/** Jaccard's index. Options, cases or rows that differ in a word or two are easy to mix up. */
function likeness(a: ReadonlySet<number>, b: ReadonlySet<number>): number {
  let shared = 0;
  for (const id of a) if (b.has(id)) shared++;
  return shared && shared / (a.size + b.size - shared);
}

export function traitsOf(text: string, { task, difficulty }: Labels): Traits {
  const words = new Map<number, number>();
  const count = (id: number): void => {
    const column = FIRST_WORD + (id % (COLUMNS - FIRST_WORD));
    words.set(column, (words.get(column) ?? 0) + 1);
  };
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  let steps = 0;
  let before = 0;
  let alike = 0;
  let above = new Set<number>();
  for (const line of lines) {
    const ids = new Set<number>();
    for (const word of line.toLowerCase().match(WORD) ?? []) {
      const id = idOf(word);
      count(id);
      count(mix(before, id));
      ids.add(id);
      before = id;
      if (STEP_WORDS.has(word)) steps++;
    }
    alike += likeness(ids, above);
    above = ids;
  }
  const usualLine = lines.map(({ length }) => length).sort((a, b) => a - b)[lines.length >> 1] ?? 0;
  return {
    words,
    measures: [
      Math.log1p(text.length),
      Math.log1p(steps),
      Math.log1p(usualLine),
      alike / Math.max(1, lines.length - 1),
    ],
    labels: [FIRST_TASK + place(TASKS, task), FIRST_DIFFICULTY + place(DIFFICULTIES, difficulty)],
  };
}
