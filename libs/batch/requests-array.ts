import { badRequest } from '../common/gateway-error.ts';
import { COLON, COMMA, closes, opens, QUOTE } from '../protocol/json/scan.ts';
import { isObject, type JsonObject, tryParse } from '../protocol/json/values.ts';

const [NEWLINE, SPACE, BRACKET, BACKSLASH] = [0x0a, 0x20, 0x5b, 0x5c];
const MAX_ENVELOPE_BYTES = 16_384;
const BEFORE_THE_ARRAY = /[{,]\s*"requests"\s*:\s*$/;

function refuseShape(): never {
  return badRequest('invalid_json', 'The request body must be a JSON object, {"requests": [...]}.', 'requests');
}

/** Turns a body of `{"requests": [...]}` into one line for each request, without ever holding it whole. */
export class RequestsArray {
  /** The body without the array's elements. */
  readonly #envelope: number[] = [];
  #depth = 0;
  #inString = false;
  #escaped = false;
  #inArray = false;
  #previous = COLON;

  async *lines(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of body) yield this.#take(chunk);
  }

  /** The body's other fields, once it has been read. */
  fields(): JsonObject {
    const json = tryParse(new TextDecoder().decode(Uint8Array.from(this.#envelope)));
    return isObject(json) && Array.isArray(json.requests) ? json : refuseShape();
  }

  #take(chunk: Buffer): Buffer {
    const lines = Buffer.allocUnsafe(chunk.length);
    let length = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      const wasInArray = this.#inArray;
      const written = this.#inString ? this.#stringByte(byte) : this.#plainByte(byte);
      if (wasInArray && this.#inArray) lines[length++] = written;
      else if (this.#envelope.push(byte) > MAX_ENVELOPE_BYTES) refuseShape();
    }
    return lines.subarray(0, length);
  }

  #stringByte(byte: number): number {
    if (byte === QUOTE && !this.#escaped) this.#inString = false;
    this.#escaped = byte === BACKSLASH && !this.#escaped;
    return byte;
  }

  #plainByte(byte: number): number {
    if (byte <= SPACE) return SPACE;
    const previous = this.#previous;
    this.#previous = byte;
    if (byte === QUOTE) this.#inString = true;
    else if (opens(byte) && ++this.#depth === 2) {
      this.#inArray = byte === BRACKET && BEFORE_THE_ARRAY.test(Buffer.from(this.#envelope).toString());
    } else if (closes(byte) && --this.#depth === 1) this.#inArray = false;
    else if (byte === COMMA && this.#depth === 2 && previous !== COMMA) return NEWLINE;
    return byte;
  }
}
