import { type Allowance, type PdfObject, readPdfObjects } from './pdf-objects.ts';

/** What the codes of one font stand for, from its ToUnicode table. */
interface Font {
  codeBytes: number;
  characters: Map<number, string>;
}

/** A string that never closes is a token too, or each of its brackets would start the search again. */
const TOKEN =
  /\(((?:\\[\s\S]|[^\\()]|\([^\\()]{0,256}\)){0,4096})\)?|<([\da-fA-F\s]{2,8192})>|\/([^\s/()<>[\]]{1,64})|(-?[\d.]{1,32})|([A-Za-z*'"]{1,3}|[[\]])/g;
const MAPPING = /<([\da-f]{2,4})>\s{0,8}<([\da-f]{2,32})>/gi;
const RANGE = /<([\da-f]{2,4})>\s{0,8}<([\da-f]{2,4})>\s{0,8}(?:<([\da-f]{4})>|\[([^[\]]{0,4096})\])/gi;
/** In a `TJ` array, a gap wider than this many thousandths of the font size is a space. */
const WORD_GAP = 180;
/** What one entry of a font's table is charged, since a short range can stand for many. */
const MAPPING_BYTES = 16;

const hex = (digits = ''): number => Number.parseInt(digits, 16);
const fromUtf16Hex = (digits = ''): string => String.fromCharCode(...(digits.match(/[\da-f]{4}/gi) ?? []).map(hex));

function readFont(table: string, allowance: Allowance): Font {
  const characters = new Map<number, string>();
  for (const section of table.split('beginbf').slice(1)) {
    if (section.startsWith('char')) {
      for (const [, code, text] of section.matchAll(MAPPING)) characters.set(hex(code), fromUtf16Hex(text));
      continue;
    }
    for (const [, low, high, first, list] of section.matchAll(RANGE)) {
      const listed = list?.match(/[\da-f]+/gi);
      // The format keeps a range within one value of the high byte.
      const count = Math.min(256, hex(high) - hex(low) + 1);
      for (let i = 0; i < count && allowance.bytes >= 0; i++) {
        allowance.bytes -= MAPPING_BYTES;
        characters.set(hex(low) + i, listed ? fromUtf16Hex(listed[i]) : String.fromCharCode(hex(first) + i));
      }
    }
  }
  return { codeBytes: /begincodespacerange\s{0,8}<\w\w>/.test(table) ? 1 : 2, characters };
}

/** Fonts by the names that pages use for them. */
function readFonts(objects: readonly [string, PdfObject][], allowance: Allowance): Map<string, Font> {
  const tables = new Map<string, Font>();
  for (const [id, { stream }] of objects) if (stream.includes('beginbf')) tables.set(id, readFont(stream, allowance));
  const byObject = new Map<string, Font | undefined>();
  for (const [id, { dictionary }] of objects)
    byObject.set(id, tables.get(/\/ToUnicode (\d+)/.exec(dictionary)?.[1] ?? ''));
  const fonts = new Map<string, Font>();
  for (const [, { dictionary }] of objects) {
    for (const [, name = '', id = ''] of dictionary.matchAll(/\/([^\s/]{1,64})\s(\d{1,9}) \d{1,5} R/g)) {
      const font = byObject.get(id);
      if (font) fonts.set(name, font);
    }
  }
  return fonts;
}

function decode(literal: string | undefined, digits: string, font: Font | undefined): string {
  const bytes =
    literal?.replace(/\\(?:([0-7]{1,3})|([\s\S]))/g, (_, octal: string | undefined, escaped: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : ('\n\r\t\b\f'['nrtbf'.indexOf(escaped)] ?? escaped),
    ) ?? Buffer.from(digits.replace(/\s/g, ''), 'hex').toString('latin1');
  if (!font) return bytes;
  let text = '';
  for (let i = 0; i < bytes.length; i += font.codeBytes) {
    const code = font.codeBytes === 1 ? bytes.charCodeAt(i) : bytes.charCodeAt(i) * 256 + bytes.charCodeAt(i + 1);
    text += font.characters.get(code) ?? ' ';
  }
  return text;
}

function baselineAfter(operator: string, baseline: number, operand: number): number {
  if (operator === 'BT') return 0;
  if (operator === 'Tm') return operand;
  if (operator === 'Td' || operator === 'TD') return baseline + operand;
  return operator === 'T*' || operator === "'" ? baseline - 1 : baseline;
}

/** The text that a page draws. Writers split a line into many strings, so only a new baseline ends one. */
function drawnText(content: string, fonts: ReadonlyMap<string, Font>): string {
  let [text, pending, lastName] = ['', '', ''];
  let [baseline, drawnBaseline, operand] = [0, 0, 0];
  let font: Font | undefined;
  for (const [, literal, digits = '', name, number, operator] of content.matchAll(TOKEN)) {
    if (name) lastName = name;
    else if (number) {
      operand = Number(number);
      if (pending && operand < -WORD_GAP) pending += ' ';
    } else if (!operator) pending += decode(literal, digits, font);
    else if (operator === 'Tf') font = fonts.get(lastName);
    else {
      baseline = baselineAfter(operator, baseline, operand);
      if (!pending) continue;
      text += baseline === drawnBaseline ? pending : `\n${pending}`;
      [pending, drawnBaseline] = ['', baseline];
    }
  }
  return text;
}

/** The text of a PDF's pages, form fields, notes and attached text files, as far as it can be read without rendering. */
export function pdfText(pdf: Buffer, allowance: Allowance): string {
  const objects = readPdfObjects(pdf.toString('latin1'), allowance);
  const fonts = readFonts(objects, allowance);
  return objects
    .map(([, { dictionary, stream }]) => `${dictionary}\n${/\bBT\b/.test(stream) ? drawnText(stream, fonts) : stream}`)
    .join('\n');
}
