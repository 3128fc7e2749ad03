import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { readTextLines } from './text-lines.ts';

async function read(chunks: Iterable<Uint8Array>) {
  return (await Readable.from(readTextLines(Readable.from(chunks))).toArray()).flat();
}

it('reads a file from Windows, however its bytes arrive', async () => {
  const file = Buffer.from('\ufeff{"text":"héllo"}\r\n\r\n# a note\r\n{"id":2,"text":"你好"}');
  expect(await read([...file].map((byte) => Uint8Array.of(byte)))).toMatchObject([
    { number: 1, text: 'héllo' },
    { number: 4, text: '你好' },
  ]);
});

it('reports a bad line without quoting it, and goes on', async () => {
  const lines = await read([Buffer.from('my secret\nnull\n{"text":7}\n{"text":"hi"}\n')]);
  expect(lines.map(({ error }) => error?.slice(0, 8))).toEqual(['not JSON', 'no strin', 'no strin', undefined]);
  expect(JSON.stringify(lines)).not.toContain('secret');
});

it('refuses other encodings and endless lines', async () => {
  await expect(read([Buffer.from('\ufeff{"text":"hi"}', 'utf16le')])).rejects.toThrow('Save it as UTF-8');
  await expect(read(Array(70).fill(Buffer.alloc(2 ** 20, 'a')))).rejects.toThrow('Line 1 is over 64 MiB');
});
