/** Takes each secret that a detector sees. The same secret may come more than once. */
export type Report = (detector: string, secret: string) => void;

/**
 * Looks for one family of secrets in a text. Each searches for a rare character first and then looks behind it, which
 * V8 does three times as fast as searching for a list of words. Every repetition is bounded, so time is linear.
 * The text may be JSON, so a quote may have backslashes before it and a line may end in a literal `\n`.
 */
export type Detector = (text: string, report: Report) => void;

/** Like `matchAll`, without the copy of the pattern that it makes on every call. `pattern` has the `g` flag. */
export function eachMatch(pattern: RegExp, text: string, visit: (match: RegExpExecArray) => void): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) visit(match);
}
