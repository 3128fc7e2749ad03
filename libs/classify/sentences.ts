import { excerpt, GAP } from './excerpt.ts';

/** A blank line, the end of a long line of prose, or a tag such as <question>, which would otherwise read as code. */
const PARAGRAPH_BREAK = /\n\s*\n|\n(?<=[^\n]{160}[.!?]\s\s?)|^<\/?[a-z_-]{4,30}>|<\/[a-z_-]{4,30}>$/m;
/** A line feed ends one too. */
const SENTENCE_END = /[.!?:](?= )|[。！？：]/g;
const SENTENCE_HEAD_CHARS = 160;
const SENTENCE_TAIL_CHARS = 80;
const MAX_SENTENCES = 12;

export interface Sentence {
  text: string;
  /** Equal for the sentences of one paragraph. */
  paragraph: number;
}

function shorten(sentence: string): string {
  if (sentence.length <= SENTENCE_HEAD_CHARS + SENTENCE_TAIL_CHARS) return sentence;
  return `${sentence.slice(0, SENTENCE_HEAD_CHARS)} ${sentence.slice(-SENTENCE_TAIL_CHARS)}`;
}

/** The first and last sentences of a text. A line of code or of a list counts as one. */
export function outerSentences(text: string): Sentence[] {
  const sentences: Sentence[] = [];
  for (const [paragraph, lines] of excerpt(text).split(PARAGRAPH_BREAK).entries()) {
    for (const piece of lines.replace(SENTENCE_END, '$&\n').split('\n')) {
      const trimmed = piece.trim();
      if (trimmed) sentences.push({ text: shorten(trimmed), paragraph });
    }
  }
  // The sentences on each side of a gap are cut short, and half a rule can read like a request.
  const gap = sentences.findIndex((sentence) => sentence.text === GAP.trim());
  const whole = sentences.filter(
    (_, at) => gap < 0 || Math.abs(at - gap) > 1 || at === 0 || at === sentences.length - 1,
  );
  whole.splice(MAX_SENTENCES / 2, whole.length - MAX_SENTENCES);
  return whole;
}
