import { constants, inflateSync } from 'node:zlib';

export interface PdfObject {
  dictionary: string;
  /** The unpacked stream, one character per byte. Empty for pictures, fonts and encodings other than Flate. */
  stream: string;
}

/** Bytes that may still be unpacked for one request. */
export interface Allowance {
  bytes: number;
}

const OBJECT_START = /(?<!\d)(\d{1,9}) \d{1,5} obj\b/g;
const NOT_TEXT = /\/Subtype ?\/(?:Image|Type1C|CIDFontType0C|OpenType)|\/Length1\b|\/Type ?\/XRef/;
/** Charged for each stream, so that a file of tiny ones cannot run up unbounded time. */
const STREAM_OVERHEAD_BYTES = 1024;

function fromAscii85(text: string): Buffer {
  const digits = (text.split('~', 1)[0] ?? '').replace(/\s/g, '');
  const bytes = Buffer.alloc(4 * digits.length);
  let length = 0;
  for (let i = 0; i < digits.length; length += 4) {
    if (digits[i] === 'z') i++;
    else {
      let word = 0;
      for (const end = i + 5; i < end; i++) word = word * 85 + (digits.charCodeAt(i) || 117) - 33;
      bytes.writeUInt32BE(word >>> 0, length);
    }
  }
  return bytes.subarray(0, length);
}

function unpack(dictionary: string, packed: string, allowance: Allowance): string {
  if (NOT_TEXT.test(dictionary)) return '';
  allowance.bytes -= STREAM_OVERHEAD_BYTES;
  let stream = dictionary.includes('/Filter') ? '' : packed;
  if (allowance.bytes > 0 && dictionary.includes('/FlateDecode')) {
    const options = { maxOutputLength: allowance.bytes, finishFlush: constants.Z_SYNC_FLUSH };
    const deflated = dictionary.includes('/ASCII85Decode') ? fromAscii85(packed) : Buffer.from(packed, 'latin1');
    try {
      stream = inflateSync(deflated, options).toString('latin1');
    } catch (error) {
      // Any other error means an encrypted or damaged stream, which has no text to read.
      if (error instanceof RangeError) allowance.bytes = -1;
    }
  }
  allowance.bytes -= stream.length;
  return stream;
}

/** An object stream starts with pairs of object number and offset. */
function* packedObjects({ dictionary, stream }: PdfObject): Generator<[string, PdfObject]> {
  const first = Number(/\/First (\d+)/.exec(dictionary)?.[1] ?? 0);
  const index = stream.slice(0, first).trim().split(/\s+/);
  let start = first;
  for (let i = 0; i + 1 < index.length; i += 2) {
    const end = Math.max(start, first + (Number(index[i + 3]) || stream.length));
    yield [index[i] ?? '', { dictionary: stream.slice(start, end), stream: '' }];
    start = end;
  }
}

/** A PDF's objects with their numbers, in file order. It stops early, with a negative allowance, if that runs out. */
export function readPdfObjects(pdf: string, allowance: Allowance): [string, PdfObject][] {
  const objects: [string, PdfObject][] = [];
  const parts = pdf.split(OBJECT_START);
  for (let i = 1; i < parts.length && allowance.bytes >= 0; i += 2) {
    const body = parts[i + 1] ?? '';
    const keyword = /\bstream\r?\n/.exec(body);
    const dictionary = body.slice(0, keyword?.index);
    const stream = keyword ? unpack(dictionary, body.slice(keyword.index + keyword[0].length), allowance) : '';
    objects.push([parts[i] ?? '', { dictionary, stream }]);
    if (!dictionary.includes('/ObjStm')) continue;
    for (const packed of packedObjects({ dictionary, stream })) objects.push(packed);
  }
  return objects;
}
