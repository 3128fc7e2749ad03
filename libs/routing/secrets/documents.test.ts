import { deflateSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../config/parse.ts';
import { findSecrets } from './scan.ts';

const config = parseConfig({ 'profiles.yaml': 'fingerprint_salt: salt' }).config!;
const ENV = ['DB_PASSWORD', 'hunter2secret'].join('=');
const scan = (part) => findSecrets({ messages: [{ role: 'user', content: [part] }] }, config);
const expected = scan({ type: 'text', text: ENV });
const base64 = (text, encoding: BufferEncoding = 'latin1') => Buffer.from(text, encoding).toString('base64');
const document = (media_type, data) => ({ type: 'document', source: { type: 'base64', media_type, data } });

describe('attached text', () => {
  it.each([
    document('text/plain', base64(ENV)),
    document('text/plain', base64(`\ufeff${ENV}`, 'utf16le')),
    document('text/plain', ENV),
    document('image/svg+xml', base64(`<text>${ENV}</text>`)),
    { type: 'document', source: { type: 'text', media_type: 'text/plain', data: ENV } },
    { type: 'file', file: { filename: '.env', file_data: `data:application/octet-stream;base64,${base64(ENV)}` } },
    { type: 'input_file', filename: '.env', file_data: base64(ENV) },
    { type: 'input_file', file_url: `data:,${encodeURIComponent(ENV)}` },
  ])('is read in %j', (part) => {
    expect(expected).toHaveLength(1);
    expect(scan(part)).toEqual(expected);
  });

  it.each([
    document('image/png', base64(ENV)),
    { type: 'image_url', image_url: { url: `data:image/png;base64,${base64(ENV)}` } },
    { type: 'input_image', image_url: `data:image/png;base64,${base64(ENV)}` },
    { type: 'input_audio', input_audio: { format: 'wav', data: base64(ENV) } },
  ])('is not sought in %j', (part) => expect(scan(part)).toEqual([]));
});

describe('a PDF', () => {
  const stream = (text, entries = '') =>
    `<< /Filter /FlateDecode ${entries} >>\nstream\n${deflateSync(text).toString('latin1')}\nendstream`;
  const scanPdf = (...objects) => {
    const body = objects.map((object, i) => `${i + 1} 0 obj\n${object}\nendobj\n`).join('');
    return scan(document('application/pdf', base64(`%PDF-1.7\n${body}%%EOF`)));
  };

  it('is read across kerning, escapes and lines', () => {
    const page = 'BT /F1 12 Tf 72 700 Td [(DB_P)-20(ASSWORD\\075hun)15(ter2secret)] TJ 0 -14 Td (next line) Tj ET';
    expect(scanPdf(stream(page))).toEqual(expected);
    expect(scanPdf(`<< >>\nstream\n${page}\nendstream`)).toEqual(expected);
  });

  it("is read through an embedded font's table, also from an object stream", () => {
    const table = stream('1 begincodespacerange <0000> <FFFF> endcodespacerange 1 beginbfrange <0003> <0061> <0020>');
    const glyphs = [...ENV].map((letter) => `<${(letter.charCodeAt(0) - 29).toString(16).padStart(4, '0')}> Tj 7 0 Td`);
    const page = stream(`BT /F4 12 Tf 1 0 0 1 72 700 Tm ${glyphs.join(' ')} ET`);
    const resources = '<< /Font << /F4 9 0 R >> >>';
    const packed = stream('8 0 9 6 << >> << /ToUnicode 1 0 R >>', '/Type /ObjStm /N 2 /First 8');
    expect(scanPdf(table, page, resources, packed)).toEqual(expected);
  });

  it('is read through ASCII85', () => {
    const deflated = Buffer.concat([deflateSync(`BT (${ENV}) Tj ET`), Buffer.alloc(3)]);
    let text = '';
    for (let i = 0; i + 4 <= deflated.length; i += 4) {
      const word = deflated.readUInt32BE(i);
      text += String.fromCharCode(...[4, 3, 2, 1, 0].map((place) => 33 + (Math.floor(word / 85 ** place) % 85)));
    }
    expect(scanPdf(`<< /Filter [ /ASCII85Decode /FlateDecode ] >>\nstream\n${text}~>endstream`)).toEqual(expected);
  });

  it('passes when it is harmless or damaged', () => {
    expect(scanPdf(stream('BT (Hello) Tj ET'), '<< /Filter /FlateDecode >>\nstream\nnot deflated')).toEqual([]);
  });

  it('is read in linear time when a string never closes', () => {
    expect(scanPdf(stream(`BT ${'\\('.repeat(4e6)}`))).toEqual([]);
  });

  it('counts as a secret when it unpacks to more than the scan reads', () => {
    expect(scanPdf(stream(Buffer.alloc(40 * 2 ** 20)))).toMatchObject([{ detector: 'unread-document' }]);
  });
});
