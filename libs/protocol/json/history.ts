import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { makeLasting } from '../../common/note.ts';
import { bodyText, MAX_TOP_LEVEL_FIELDS, measure, parseBody } from './body.ts';
import { ByteView } from './byte-view.ts';
import { COLON, COMMA, closingQuote, type Member, members, QUOTE, stringAt, valueEnd } from './scan.ts';
import type { JsonObject } from './values.ts';

/** The fields that an agent repeats from turn to turn, and whether each is remembered item by item. */
const REPEATED = new Map([
  ['messages', true],
  ['input', true],
  ['system', true],
  ['instructions', false],
  ['tools', false],
]);
const MIN_PIECE_BYTES = 48;
const MIN_KNOWN_PIECES = 8;
const LONG_PIECES = 32;
const MAX_PIECES = 20_000;
/** A piece is renewed in the cache only once in so many bodies, as that costs more than comparing its bytes. */
const RENEW_EVERY = 256;
const SIGHTINGS = 2 ** 18;
const NO_BYTES = Buffer.alloc(0);
const [SPACE, LIST_START, LIST_END, OBJECT_START, OBJECT_END] = [0x20, 0x5b, 0x5d, 0x7b, 0x7d];

/** A piece of an earlier body. */
interface Known {
  bytes: Buffer;
  value: unknown;
  /** Its share of a body's limit on values. */
  values: number;
  isItem: boolean;
  checksum: number;
  /** The number of the body that last renewed it in the cache. */
  renewedAt: number;
  /** The piece that followed it last time. */
  next: Known | undefined;
}

interface Place {
  field: string;
  index?: number;
  start: number;
}

/** A field's value, or one item of it. */
interface Piece extends Place {
  end: number;
  checksum: number;
  known?: Known;
}

export interface ParsedBody {
  json: JsonObject;
  /** Their positions count bytes. */
  members: Member[];
  /** Equal for equal bodies, and seldom for others. */
  checksum: number;
}

/**
 * Parses request bodies, and remembers the messages and tools that come again. A later body that holds the
 * same bytes is parsed without them and gets the same objects, with whatever has been noted on those. A checksum only
 * finds a candidate: the bytes are always compared.
 */
export class History {
  readonly #known: LRUCache<number, Known>;
  readonly #minBodyBytes: number;
  /** Checksums of pieces that have come once. Most never come again, and must not displace those that do. */
  readonly #sighted = new Int32Array(SIGHTINGS);
  /** For each field, what it began with last time. */
  readonly #openings = new Map([...REPEATED.keys()].map((field): [string, { next?: Known }] => [field, {}]));
  #bodies = 0;

  constructor(maxBytes: number, minBodyBytes: number) {
    this.#minBodyBytes = minBodyBytes;
    this.#known = new LRUCache({
      maxSize: maxBytes,
      maxEntrySize: maxBytes / 4,
      sizeCalculation: ({ bytes, values }) => bytes.length * 3 + values * 50 + 1000,
      dispose: forget,
    });
  }

  parse(body: Buffer): ParsedBody {
    if (body.length < this.#minBodyBytes) {
      // As Latin-1, a character is a byte.
      return { json: parseBody(bodyText(body)), members: members(body.toString('latin1')), checksum: crc32(body) };
    }
    this.#bodies++;
    const pieces: Piece[] = [];
    let parsed: ParsedBody;
    try {
      parsed = {
        members: this.#walk(new ByteView(body), pieces),
        json: parseAround(body, pieces),
        checksum: checksumOf(body, pieces),
      };
    } catch (error) {
      // Only the whole body gives a fault its true position.
      if (error instanceof SyntaxError || pieces.some(({ known }) => known)) parseBody(bodyText(body));
      throw error;
    }
    const goesOn = willComeAgain(pieces);
    for (const piece of pieces) {
      if (!piece.known && (goesOn || this.#isSecondSight(piece))) this.#keep(piece, body, parsed.json);
    }
    return parsed;
  }

  /** Like `members`, but it leaps over known pieces, and the body may not be valid JSON. */
  #walk(view: ByteView, pieces: Piece[]): Member[] {
    const { body } = view;
    const found: Member[] = [];
    for (let start = body.indexOf(OBJECT_START) + 1; found.length <= MAX_TOP_LEVEL_FIELDS; ) {
      const keyStart = body.indexOf(QUOTE, start);
      const keyEnd = keyStart < 0 ? body.length : view.find(closingQuote, keyStart);
      const valueStart = body.indexOf(COLON, keyEnd) + 1;
      if (valueStart === 0) break;
      const key = stringAt(body.toString('latin1', keyStart, keyEnd), 0, keyEnd - keyStart);
      const end = REPEATED.has(key) ? this.#cut(view, key, valueStart, pieces) : view.find(valueEnd, valueStart);
      found.push({ key, start, valueStart, end });
      start = end + 1;
    }
    return found;
  }

  /** Adds the pieces of one field, and returns where its value ends. */
  #cut(view: ByteView, field: string, valueStart: number, pieces: Piece[]): number {
    const { body } = view;
    let first = valueStart;
    while ((body[first] as number) <= SPACE) first++;
    const isList = REPEATED.get(field) === true && body[first] === LIST_START;
    let before = this.#openings.get(field);
    for (let index = 0, start = isList ? first + 1 : valueStart; ; index++) {
      const piece = this.#pieceAt(view, { field, index: isList ? index : undefined, start }, before?.next);
      const { end } = piece;
      if (end - start >= MIN_PIECE_BYTES && pieces.length < MAX_PIECES) {
        pieces.push(piece);
        if (before) before.next = piece.known;
        before = piece.known;
      }
      if (!isList) return end;
      if (body[end] !== COMMA) return view.find(valueEnd, end + 1);
      start = end + 1;
    }
  }

  /** A right guess spares the search for the piece's end, and its checksum. */
  #pieceAt(view: ByteView, { field, index, start }: Place, guess: Known | undefined): Piece {
    const { body } = view;
    const isItem = index !== undefined;
    if (guess && standsAt(guess, body, start, isItem)) {
      if (this.#bodies - guess.renewedAt > RENEW_EVERY) {
        guess.renewedAt = this.#bodies;
        this.#known.get(guess.checksum);
      }
      return { field, index, start, end: start + guess.bytes.length, checksum: guess.checksum, known: guess };
    }
    const end = view.find(valueEnd, start);
    const checksum = end - start < MIN_PIECE_BYTES ? 0 : crc32(body.subarray(start, end)) | 0;
    const known = this.#known.get(checksum);
    return {
      field,
      index,
      start,
      end,
      checksum,
      known: known && standsAt(known, body, start, isItem) ? known : undefined,
    };
  }

  #isSecondSight({ checksum }: Piece): boolean {
    const slot = checksum & (SIGHTINGS - 1);
    const isSecond = this.#sighted[slot] === checksum;
    this.#sighted[slot] = isSecond ? 0 : checksum;
    return isSecond;
  }

  #keep({ field, index, start, end, checksum }: Piece, body: Buffer, json: JsonObject): void {
    const value = index === undefined ? json[field] : (json[field] as unknown[])[index];
    if (typeof value === 'object' && value !== null) makeLasting(value);
    // Not from the pool, as a small piece would keep a whole slab of that alive.
    const bytes = Buffer.allocUnsafeSlow(end - start);
    body.copy(bytes, 0, start, end);
    const values = measure(bytes.toString('latin1'))?.values ?? 0;
    this.#known.set(checksum, {
      bytes,
      value,
      values,
      isItem: index !== undefined,
      checksum,
      renewedAt: this.#bodies,
      next: undefined,
    });
  }
}

/** A known conversation comes again with its next turn, and so does a long one with a known prompt or tools. */
function willComeAgain(pieces: readonly Piece[]): boolean {
  const known = pieces.filter((piece) => piece.known).length;
  return known >= (pieces.length >= LONG_PIECES ? 1 : Math.max(MIN_KNOWN_PIECES, pieces.length * 0.75));
}

/** Another piece may still point to it. */
function forget(known: Known): void {
  Object.assign(known, { bytes: NO_BYTES, value: undefined, next: undefined });
}

function standsAt(known: Known, body: Buffer, start: number, isItem: boolean): boolean {
  const end = start + known.bytes.length;
  const endsHere = body[end] === COMMA || body[end] === (isItem ? LIST_END : OBJECT_END);
  return end > start && known.isItem === isItem && endsHere && known.bytes.compare(body, start, end) === 0;
}

/** Reads only what lies between the pieces. */
function checksumOf(body: Buffer, pieces: readonly Piece[]): number {
  let sum = 0;
  let from = 0;
  for (const { start, end, checksum } of pieces) {
    if (start > from + 1) sum = crc32(body.subarray(from, start), sum);
    sum = (Math.imul(sum, 0x01000193) ^ checksum) >>> 0;
    from = end;
  }
  return crc32(body.subarray(from), sum);
}

/** Parses a body with a placeholder for each known piece, and then puts their values in. */
function parseAround(body: Buffer, pieces: readonly Piece[]): JsonObject {
  let rest = '';
  let values = 0;
  let from = 0;
  for (const { start, end, known } of pieces) {
    if (!known) continue;
    rest += start === from + 1 && body[from] === COMMA ? ',0' : `${body.toString('latin1', from, start)}0`;
    values += known.values;
    from = end;
  }
  const shortened = from === 0 ? body : Buffer.concat([Buffer.from(rest, 'latin1'), body.subarray(from)]);
  const json: Record<string, unknown> = parseBody(bodyText(shortened), values);
  for (const { field, index, known } of pieces) {
    if (known && index === undefined) json[field] = known.value;
    else if (known) (json[field] as unknown[])[index as number] = known.value;
  }
  return json;
}
