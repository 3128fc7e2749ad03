import { type Document, LineCounter, parseDocument } from 'yaml';

/** A file this long is parsed in a thread that ends when it is idle, and what is remembered ends with it. */
const LONG_CHARS = 64 * 1024;

interface Parsed {
  source: string;
  document: Document;
  lineCounter: LineCounter;
}

/** One change reads the same text to check it, to publish it, and to make the next change. */
let last: Parsed | undefined;

/** A document without anchors may be shared, so only aliases may be replaced in it. */
export function yamlDocument(source: string): Parsed {
  if (last?.source === source) return last;
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, merge: true, stringKeys: true, prettyErrors: false });
  const parsed = { source, document, lineCounter };
  if (source.length >= LONG_CHARS && !/&\S/.test(source)) last = parsed;
  return parsed;
}
