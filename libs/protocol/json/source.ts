import { isLasting, Note } from '../../common/note.ts';
import { COLON, COMMA, closes, closingQuote, opens, QUOTE, valueEnd } from './scan.ts';
import type { JsonObject } from './values.ts';

/** Valid JSON text, to be written as it is. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** UTF-8 read as Latin-1, so that a character is a byte, and copying it needs no decoding or encoding. */
type Bytes = string;

const NOT_ASCII = /[\u0080-\uffff]/;
const encode = (text: string): Bytes => (NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text);
const decode = (bytes: Bytes): string => (NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes);

interface Written {
  value: unknown;
  bytes: Bytes;
}

/** A shorter string is escaped again more quickly than it is looked up. */
const MIN_COPIED_CHARS = 64;
/** V8 hashes a longer string by its length alone, so a Map would compare it with all others of that length. */
const MAX_HASHED_CHARS = 16_383;

const keyOf = (value: unknown): unknown =>
  typeof value === 'string' && value.length > MAX_HASHED_CHARS ? value.length : value;

/** All that a remembered message holds, and last the message itself. */
const CONTENTS = new Note<Written[]>();

/** Adds the object or array that opens at `start`, after what it holds, and returns where it closes. */
function walk(source: Bytes, start: number, value: unknown, found: Written[]): number {
  const isList = source[start] === '[';
  let [index, keyStart, valueStart] = [0, start + 1, 0];
  const item = (): unknown =>
    (value as JsonObject | undefined)?.[isList ? index : JSON.parse(decode(source.slice(keyStart, valueStart)))];
  let at = start + 1;
  for (let code = source.charCodeAt(at); at < source.length && !closes(code); code = source.charCodeAt(++at)) {
    if (code === COLON) valueStart = at;
    else if (code === COMMA) [index, keyStart] = [index + 1, at + 1];
    else if (opens(code)) at = locate(source, at, item(), found);
    else if (code === QUOTE) {
      const end = closingQuote(source, at);
      const isValue = isList || valueStart > keyStart;
      if (isValue && end - at > MIN_COPIED_CHARS) found.push({ value: item(), bytes: source.slice(at, end + 1) });
      at = end;
    }
  }
  found.push({ value, bytes: source.slice(start, at + 1) });
  return at;
}

/** As `walk`, which a remembered message needs only once. */
function locate(source: Bytes, start: number, value: unknown, found: Written[]): number {
  if (!value || !isLasting(value)) return walk(source, start, value, found);
  let contents = CONTENTS.get(value);
  if (!contents) {
    // A copy, as a slice would keep the whole body alive.
    const own = Buffer.from(source.slice(start, valueEnd(source, start)), 'latin1').toString('latin1');
    contents = CONTENTS.set(value, []);
    walk(own, 0, value, contents);
  }
  for (const written of contents) found.push(written);
  return start + (contents.at(-1) as Written).bytes.length - 1;
}

/**
 * Remembers how each object and long string of a parsed document was written. Parsing moves numeric keys to the front and
 * rounds long numbers, and a schema's order steers what a model writes, so whatever is unchanged is copied from the text.
 */
export class JsonSource {
  readonly #written = new Map<unknown, Written>();

  /** `root` is what `document` parses to. */
  constructor(document: Buffer, root: JsonObject) {
    const source = document.toString('latin1');
    const found: Written[] = [];
    walk(source, source.indexOf('{'), root, found);
    for (const written of found) this.#written.set(keyOf(written.value), written);
  }

  write(value: unknown): string {
    return decode(this.#write(value));
  }

  writeBytes(value: unknown): Buffer {
    return Buffer.from(this.#write(value), 'latin1');
  }

  #write(value: unknown): Bytes {
    const isScalar = typeof value !== 'object' || value === null;
    if (!isScalar || (typeof value === 'string' && value.length >= MIN_COPIED_CHARS)) {
      const written = this.#written.get(keyOf(value));
      if (written?.value === value) return written.bytes;
    }
    if (isScalar) return encode(JSON.stringify(value));
    if (value instanceof RawJson) return encode(value.text);
    // Unlike `join`, this does not copy everything again at each level.
    let bytes = '';
    if (Array.isArray(value)) {
      for (const item of value) bytes += (bytes && ',') + this.#write(item);
      return `[${bytes}]`;
    }
    for (const [key, item] of Object.entries(value)) {
      if (item !== undefined) bytes += `${bytes && ','}${encode(JSON.stringify(key))}:${this.#write(item)}`;
    }
    return `{${bytes}}`;
  }
}

/** JSON text for a value that may hold `RawJson`. */
export function writeJson(value: unknown): string {
  return NO_SOURCE.write(value);
}

const NO_SOURCE = new JsonSource(Buffer.from('{}'), {});
