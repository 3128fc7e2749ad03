const HEAD_CHARS = 700;
const TAIL_CHARS = 700;

/** Stands where an excerpt leaves text out. */
export const GAP = '\n…\n';

/** The part of a question that is worth classifying. A long one states its request at the start or at the end. */
export function excerpt(question: string): string {
  const text = question.trim();
  if (text.length <= HEAD_CHARS + GAP.length + TAIL_CHARS) return text;
  // The cuts leave no half of a surrogate pair behind.
  const head = text.slice(0, HEAD_CHARS).replace(/[\ud800-\udbff]$/, '');
  const tail = text.slice(-TAIL_CHARS).replace(/^[\udc00-\udfff]/, '');
  return head + GAP + tail;
}
