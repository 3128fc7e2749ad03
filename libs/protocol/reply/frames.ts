import { closingQuote } from '../json/scan.ts';

// A frame is one server-sent event with its closing blank line, held as Latin-1 text: a character is a byte, so it
// can be searched quickly and given back exactly.

const LF = 0x0a;
const CR = 0x0d;

/** Cuts a stream into frames, wherever its chunks happen to end. */
export class Framer {
  #pending = '';
  /** The end of `#pending`, where a blank line may have begun. Kept apart so that a long frame is searched once. */
  #tail = '';

  get pendingBytes(): number {
    return this.#pending.length + this.#tail.length;
  }

  push(chunk: Buffer): string[] {
    const text = this.#tail + chunk.toString('latin1');
    const frames: string[] = [];
    let start = 0;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
      const next = text.charCodeAt(at + 1) === CR ? at + 2 : at + 1;
      if (text.charCodeAt(next) !== LF) continue;
      frames.push(this.#pending + text.slice(start, next + 1));
      this.#pending = '';
      start = next + 1;
      at = next;
    }
    const tailStart = Math.max(start, text.length - 2);
    this.#pending += text.slice(start, tailStart);
    this.#tail = text.slice(tailStart);
    return frames;
  }

  /** What followed the last blank line. */
  rest(): string {
    return this.#pending + this.#tail;
  }
}

/** A frame's data. Older llama-server builds send errors in a field of their own, which is read as data here. */
export function frameData(frame: string): string {
  const decoded = /[\x80-\xff]/.test(frame) ? Buffer.from(frame, 'latin1').toString() : frame;
  let data = '';
  for (const line of decoded.split('\n')) {
    if (line.startsWith('data:')) data += `${line.slice(5)}\n`;
    else if (line.startsWith('error:')) data += `{"error":${line.slice(6)}}`;
  }
  return data.trim();
}

/** The length of the JSON string whose opening quote ends the first match of `opening` (a global pattern), or -1. */
export function stringLength(frame: string, opening: RegExp): number {
  opening.lastIndex = 0;
  if (!opening.test(frame)) return -1;
  const end = closingQuote(frame, opening.lastIndex - 1);
  return end < frame.length ? end - opening.lastIndex : -1;
}
