import type { Usage } from '../../pricing/types.ts';
import { isObject, type JsonObject, tryParse } from '../json/values.ts';
import type { Failure, HeaderValues, ReplyReader } from '../types.ts';
import { badReply, lateFailure, responseFailure, type Sides } from './failure.ts';
import type { Tally, Watcher } from './tally.ts';

/** Room for 2,048 embeddings of 3,072 numbers, written out in decimals. */
const MAX_REPLY_BYTES = 256 * 2 ** 20;
const MAX_ERROR_BYTES = 2 ** 20;

const utf8 = new TextDecoder();

/** Reads a response with an error status. */
export class ErrorReader implements ReplyReader {
  failure: Failure | undefined;
  readonly finished = false;
  readonly answering = false;
  readonly contentType = 'application/json';
  readonly #classify: (text: string) => Failure;
  readonly #chunks: Buffer[] = [];
  #bytes = 0;

  constructor(sides: Sides, status: number, headers: HeaderValues) {
    this.#classify = (text) => responseFailure(sides, status, headers, text);
  }

  push(chunk: Buffer): undefined {
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_ERROR_BYTES) this.failure = this.#classify('');
    else this.#chunks.push(chunk);
  }

  end(): undefined {
    this.failure ??= this.#classify(Buffer.concat(this.#chunks).toString());
  }

  usage(): undefined {}
}

export interface WholeOptions {
  sides: Sides;
  watcher: Watcher;
  tally: Tally;
  contentType: string;
  /** The client's reply, or why there is none. Undefined relays the upstream's bytes. */
  convert(reply: JsonObject, text: string): string | Failure | undefined;
}

/** Reads a successful response that is not a stream. */
export class WholeReader implements ReplyReader {
  failure: Failure | undefined;
  readonly finished = false;
  readonly contentType: string;
  readonly unparsed: Buffer[] = [];
  readonly #options: WholeOptions;
  #bytes = 0;

  constructor(options: WholeOptions) {
    this.#options = options;
    this.contentType = options.contentType;
  }

  get answering(): boolean {
    return this.#bytes > 0;
  }

  push(chunk: Buffer): undefined {
    this.#bytes += chunk.length;
    if (this.#bytes <= MAX_REPLY_BYTES) this.unparsed.push(chunk);
    else this.failure = badReply('unfit', 'upstream_reply_too_large', "The upstream's answer is too large.");
  }

  end(): Buffer | undefined {
    if (this.failure) return undefined;
    const body = this.unparsed.length === 1 ? (this.unparsed[0] as Buffer) : Buffer.concat(this.unparsed);
    const isOpaque = this.#options.sides.client === 'other' && !this.contentType.includes('json');
    const outcome = isOpaque ? undefined : this.#read(utf8.decode(body));
    if (outcome === undefined) return body;
    if (typeof outcome === 'string') return Buffer.from(outcome);
    this.failure = outcome;
    return undefined;
  }

  usage(): Usage | undefined {
    const { tally } = this.#options;
    return tally.error === undefined || tally.prompt ? tally.usage() : undefined;
  }

  #read(text: string): string | Failure | undefined {
    const { sides, watcher, tally, convert } = this.#options;
    const reply = tryParse(text);
    if (sides.client === 'other' && Array.isArray(reply)) return undefined;
    if (isObject(reply)) {
      watcher.whole(reply, tally);
      if (tally.error !== undefined) return lateFailure(sides, tally.error);
      if (tally.finished) return convert(reply, text);
    }
    return badReply('unavailable', 'upstream_bad_reply', "The upstream's reply is not a whole answer in its protocol.");
  }
}
