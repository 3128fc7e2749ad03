import type { Usage } from '../../pricing/types.ts';
import { isObject, type JsonObject, tryParse } from '../json/values.ts';
import type { Failure, ReplyReader } from '../types.ts';
import { badReply, lateFailure, type Sides } from './failure.ts';
import { Framer, frameData } from './frames.ts';
import type { Tally, Watcher } from './tally.ts';

/** Room for an event that holds a generated image. */
const MAX_HELD_BYTES = 32 * 2 ** 20;

/** Makes the client's reply from an upstream's events, where they are not relayed as they are. */
export interface Converter {
  readonly contentType: string;
  event(event: JsonObject): string;
  /** The rest of the reply, once the answer is whole. */
  end(): string | Failure;
}

export interface StreamOptions {
  sides: Sides;
  watcher: Watcher;
  tally: Tally;
  converter?: Converter;
  /** Picks out events that the gateway asked for and the client did not. */
  hide?: (event: JsonObject) => boolean;
  skipsProgress: boolean;
}

/** Reads an upstream's event stream. Opening events are held until content comes, so that a fallback stays possible. */
export class StreamReader implements ReplyReader {
  failure: Failure | undefined;
  readonly contentType: string;
  readonly #options: StreamOptions;
  readonly #framer = new Framer();
  #held = '';
  /** Converters keep the answer until its end. */
  #convertedBytes = 0;

  constructor(options: StreamOptions) {
    this.#options = options;
    this.contentType = options.converter?.contentType ?? 'text/event-stream';
  }

  get answering(): boolean {
    return this.#options.tally.started;
  }

  get finished(): boolean {
    const { tally, sides } = this.#options;
    // A stream of an unknown protocol has no finish reason to go by.
    return (sides.client === 'other' ? tally.closed : tally.finished) && !this.failure;
  }

  push(chunk: Buffer): Buffer | undefined {
    const aligned = this.#held === '' && this.#framer.pendingBytes === 0;
    let untouched = aligned && !this.#options.converter;
    for (const frame of this.#framer.push(chunk)) {
      const output = this.failure ? '' : this.#read(frame);
      untouched &&= output.length === frame.length;
      this.#held += output;
    }
    const heldBytes = this.#framer.pendingBytes + (this.answering ? 0 : this.#held.length);
    if (heldBytes > MAX_HELD_BYTES || this.#convertedBytes > MAX_HELD_BYTES * 8) {
      this.failure ??= badReply('unavailable', 'upstream_reply_too_large', "The upstream's stream is too large.");
    }
    return this.#release(untouched && this.#framer.pendingBytes === 0 ? chunk : undefined);
  }

  end(): Buffer | undefined {
    const { tally, watcher, converter } = this.#options;
    const data = frameData(this.#framer.rest());
    if (!this.failure && (data === '[DONE]' || isObject(tryParse(data)))) {
      this.#held += this.#read(`${this.#framer.rest().trimEnd()}\n\n`);
    }
    if (!tally.finished) this.#stopShort();
    if (this.failure) return undefined;
    const last = converter?.end() ?? (tally.closed ? '' : watcher.closing);
    if (typeof last === 'string') this.#held += last;
    else this.failure = last;
    return this.failure ? undefined : this.#release();
  }

  usage(): Usage | undefined {
    const { tally } = this.#options;
    // Providers do not bill a request that they turn away before any output.
    return tally.error !== undefined && !tally.started ? undefined : tally.usage();
  }

  #read(frame: string): string {
    const { tally, watcher, converter, hide, sides, skipsProgress } = this.#options;
    const skimmedBytes = tally.started && !converter ? watcher.skim(frame) : -1;
    if (skimmedBytes >= 0) {
      tally.produced(skimmedBytes);
      return frame;
    }
    const data = frameData(frame);
    const event = data === '[DONE]' || data === '' ? undefined : tryParse(data);
    if (!isObject(event)) return this.#readOther(frame, data);
    if (skipsProgress && event.prompt_progress && !tally.started) return '';
    watcher.event(event, tally);
    if (tally.error !== undefined) {
      this.failure = lateFailure(sides, tally.error);
    } else if (tally.closed && !tally.finished) this.#stopShort();
    if (this.failure) return '';
    if (!converter) return hide?.(event) ? '' : frame;
    this.#convertedBytes += data.length;
    return converter.event(event);
  }

  #readOther(frame: string, data: string): string {
    const { tally, converter } = this.#options;
    if (data === '[DONE]') {
      // A server that ignores `n` finishes fewer choices than were asked for.
      tally.finished ||= tally.finishedChoices > 0 || tally.facts.protocol === 'other';
      tally.closed = true;
      if (!tally.finished) this.#stopShort();
    } else if (data !== '') {
      this.failure = badReply('unavailable', 'upstream_bad_reply', 'The upstream sent an event that is not JSON.');
    }
    return this.failure || converter ? '' : frame;
  }

  #stopShort(): void {
    this.failure ??= badReply('unavailable', 'upstream_incomplete', "The upstream's answer ended before its finish.");
  }

  #release(sameBytes?: Buffer): Buffer | undefined {
    const { tally, converter } = this.#options;
    if (this.#held === '' || !(tally.started || tally.finished)) return undefined;
    const bytes = sameBytes ?? Buffer.from(this.#held, converter ? 'utf8' : 'latin1');
    this.#held = '';
    return bytes;
  }
}
