const NEWLINE = 0x0a;
const SPACE = 0x20;
const BOM = Buffer.from('\uFEFF');

export interface Span {
  offset: number;
  length: number;
}

export interface RawLine {
  /** Counted from 1, blank lines included. */
  number: number;
  offset: number;
  /** Of a line over the limit, only a part that is over it too. */
  bytes: Buffer;
}

/**
 * The lines of a file that are not blank, in groups, as they arrive. Only a line feed ends one. A byte order mark may
 * open any line, as it does when files are joined. The first line over `maxBytes` is the last that is given.
 */
export async function* splitLines(source: AsyncIterable<Buffer>, maxBytes = Infinity): AsyncGenerator<RawLine[]> {
  let pieces: Buffer[] = [];
  let pieceBytes = 0;
  let offset = 0;
  let number = 0;
  const close = (last: Buffer, into: RawLine[]): RawLine[] => {
    const whole = pieces.length > 0 ? Buffer.concat([...pieces, last]) : last;
    const skip = whole[0] === BOM[0] && BOM.equals(whole.subarray(0, BOM.length)) ? BOM.length : 0;
    const bytes = skip > 0 ? whole.subarray(skip) : whole;
    number++;
    if (bytes.some((byte) => byte > SPACE)) into.push({ number, offset: offset + skip, bytes });
    offset += whole.length + 1;
    pieces = [];
    pieceBytes = 0;
    return into;
  };

  for await (const chunk of source) {
    const lines: RawLine[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      close(chunk.subarray(start, end), lines);
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
    pieceBytes += chunk.length - start;
    yield lines;
    if (pieceBytes > maxBytes) break;
  }
  yield close(Buffer.alloc(0), []);
}
