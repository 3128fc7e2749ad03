export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
const BACKSLASH = 0x5c;

export function opens(code: number): boolean {
  return code === 0x7b || code === 0x5b;
}

export function closes(code: number): boolean {
  return code === 0x7d || code === 0x5d;
}

/** The index of the quote that ends the string opened at `start`, or the text's length if there is none. */
export function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** The string whose quotes stand at `start` and `end`. */
export function stringAt(text: string, start: number, end: number): string {
  const inner = text.slice(start + 1, end);
  return inner.includes('\\') ? JSON.parse(`"${inner}"`) : inner;
}

/** One field of an object. Both ranges include the white space around them, and end at `end`. */
export interface Member {
  key: string;
  start: number;
  valueStart: number;
  end: number;
}

/** The index of the comma or bracket that follows the value at `start`. */
export function valueEnd(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (opens(code)) depth++;
    else if (closes(code) ? depth-- === 0 : code === COMMA && depth === 0) return at;
  }
  return text.length;
}

/** The top-level fields of a valid JSON object, as written, up to `most` of them. */
export function members(text: string, most = Infinity): Member[] {
  const found: Member[] = [];
  let start = text.indexOf('{') + 1;
  for (let keyStart = text.indexOf('"', start); keyStart >= 0; keyStart = text.indexOf('"', start)) {
    const keyEnd = closingQuote(text, keyStart);
    const valueStart = text.indexOf(':', keyEnd) + 1;
    if (valueStart === 0 || found.length === most) break;
    const end = valueEnd(text, valueStart);
    found.push({ key: stringAt(text, keyStart, keyEnd), start, valueStart, end });
    start = end + 1;
  }
  return found;
}

/** A top-level field's value, as written. */
export function fieldText(text: string, key: string): string | undefined {
  const member = members(text).find((candidate) => candidate.key === key);
  return member && text.slice(member.valueStart, member.end).trim();
}
