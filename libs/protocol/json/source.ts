import { COMMA, closes, closingQuote, opens, QUOTE, stringAt } from './scan.ts';
import type { JsonObject } from './values.ts';

/** Valid JSON text, to be written as it is. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * Remembers how each object of a parsed document was written. Parsing moves numeric keys to the front and rounds long
 * numbers, and a schema's order steers what a model writes, so whatever is unchanged is copied from the text.
 */
export class JsonSource {
  readonly #text: string;
  readonly #written = new Map<unknown, string>();

  /** `root` is what `text` parses to. */
  constructor(text: string, root: JsonObject) {
    this.#text = text;
    this.#locate(text.indexOf('{'), root);
  }

  write(value: unknown): string {
    if (typeof value !== 'object' || value === null) return JSON.stringify(value);
    const written = value instanceof RawJson ? value.text : this.#written.get(value);
    if (written !== undefined) return written;
    if (Array.isArray(value)) return `[${value.map((item) => this.write(item)).join(',')}]`;
    const fields = Object.entries(value).filter(([, item]) => item !== undefined);
    return `{${fields.map(([key, item]) => `${JSON.stringify(key)}:${this.write(item)}`).join(',')}}`;
  }

  /** Records the object or array that opens at `start`, and returns where it closes. */
  #locate(start: number, value: unknown): number {
    const text = this.#text;
    let index = 0;
    let keyStart = 0;
    let keyEnd = 0;
    let at = start + 1;
    for (let code = text.charCodeAt(at); at < text.length && !closes(code); code = text.charCodeAt(++at)) {
      if (code === QUOTE) {
        keyStart = at;
        keyEnd = closingQuote(text, at);
        at = keyEnd;
      } else if (code === COMMA) index++;
      else if (opens(code)) {
        const key = text[start] === '[' ? index : stringAt(text, keyStart, keyEnd);
        at = this.#locate(at, (value as JsonObject | undefined)?.[key]);
      }
    }
    this.#written.set(value, text.slice(start, at + 1));
    return at;
  }
}

/** JSON text for a value that may hold `RawJson`. */
export function writeJson(value: unknown): string {
  return NO_SOURCE.write(value);
}

const NO_SOURCE = new JsonSource('{}', {});
