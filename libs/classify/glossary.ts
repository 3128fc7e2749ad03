/** Scripts that are written without spaces between words. */
const UNSPACED = '\\u0e00-\\u0e7f\\u3040-\\u30ff\\u3400-\\u9fff';
const SPACED_LETTER = 'a-z\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u060b\\u0620-\\u0dff\\u0e80-\\u1fff\\uac00-\\ud7af';
/** A hash or a key is one word, rather than the letters and numbers of a formula. */
const DIGEST = '[a-z0-9]{20,64}';
/** Only its capital tells the language from the verb. */
const GO_LANGUAGE = / Go\b/g;
const MAX_WORD_CHARS = 24;

/** People type Latin scripts with and without accents. */
function withoutAccents(word: string): string {
  return word.normalize('NFD').replace(/[\u0300-\u036f]/g, '');
}

/** Splits text into words and gives the English for those that decide a label. */
export class Glossary {
  readonly #words = new Map<string, string>();
  readonly #stems = new Map<string, string>();
  readonly #pattern: RegExp;

  constructor(lines: readonly string[]) {
    const unspaced: string[] = [];
    for (const line of lines) {
      const [english, ...entries] = line.split(/:? /) as [string, ...string[]];
      for (const entry of entries) {
        if (entry.endsWith('*')) this.#stems.set(withoutAccents(entry.slice(0, -1)), english);
        else this.#words.set(withoutAccents(entry), english);
        if (new RegExp(`^[${UNSPACED}]`).test(entry)) unspaced.push(entry);
      }
    }
    const longestFirst = unspaced.sort((a, b) => b.length - a.length).join('|');
    this.#pattern = new RegExp(
      `c\\+\\+|c#|${DIGEST}|[${SPACED_LETTER}]{1,${MAX_WORD_CHARS}}|\\d{1,12}|(?=[${UNSPACED}])(?:${longestFirst})|\\S`,
      'g',
    );
  }

  /** Words, numbers and single marks, in lower case. Where a script has no spaces: known words, else characters. */
  split(text: string): string[] {
    return text.replace(GO_LANGUAGE, ' golang').toLowerCase().match(this.#pattern) ?? [];
  }

  english(word: string): string | undefined {
    const plain = withoutAccents(word);
    let found = this.#words.get(plain);
    for (let length = plain.length; !found && length > 1; length--) found = this.#stems.get(plain.slice(0, length));
    return found;
  }
}
