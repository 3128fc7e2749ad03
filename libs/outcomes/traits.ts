import { hashText, mix } from '../classify/hash.ts';
import { DIFFICULTIES, type Labels, TASKS } from '../classify/labels.ts';

/** Raise it with any change to what a column means or a scorer holds. A stored one of another version is fitted anew. */
export const TRAITS_VERSION = 2;
export const COLUMNS = 2 ** 18;
/** The first columns are those of the measures and the labels. Words are hashed into the rest. */
const FIRST_TASK = 2;
const FIRST_DIFFICULTY = FIRST_TASK + TASKS.length + 1;
const FIRST_WORD = FIRST_DIFFICULTY + DIFFICULTIES.length + 1;

/** In scripts without spaces, each character is a word. */
const WORD = /[a-z\u00c0-\u1fff\uac00-\ud7af]{1,24}|\d{1,12}|\S/g;
/** Each of these tends to add a step, a condition or a comparison that the answer has to get right. */
const STEP_WORDS = new Set(
  `, and or not no never only except if but however unless while when then after before first second third next later
  ago remaining rest left than as twice half double triple times`.split(/\s+/),
);

/** What the scorer sees of a request. */
export interface Traits {
  /** How often each word and each pair of words occurs, by column. */
  words: Map<number, number>;
  /** The text's length and its number of steps, as logarithms. */
  measures: number[];
  /** The columns of its task and its difficulty. */
  labels: number[];
}

const place = (labels: readonly string[], label: string): number => labels.indexOf(label) + 1;

export function traitsOf(text: string, { task, difficulty }: Labels): Traits {
  const words = new Map<number, number>();
  const count = (id: number): void => {
    const column = FIRST_WORD + (id % (COLUMNS - FIRST_WORD));
    words.set(column, (words.get(column) ?? 0) + 1);
  };
  let steps = 0;
  let before = 0;
  for (const word of text.toLowerCase().match(WORD) ?? []) {
    // A number's size says something about the work, and its digits do not.
    const id = word >= '0' && word < ':' ? mix(0, word.length) : hashText(word);
    count(id);
    count(mix(before, id));
    before = id;
    if (STEP_WORDS.has(word)) steps++;
  }
  return {
    words,
    measures: [Math.log1p(text.length), Math.log1p(steps)],
    labels: [FIRST_TASK + place(TASKS, task), FIRST_DIFFICULTY + place(DIFFICULTIES, difficulty)],
  };
}
