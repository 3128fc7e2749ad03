import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { readTextLines } from './text-lines.ts';

async function read(chunks: Iterable<Uint8Array>) {
  return (await Readable.from(readTextLines(Readable.from(chunks))).toArray()).flat();
}

it.each(['\r\n', '\r'])('reads lines that end in %j, however their bytes arrive', async (end) => {
  const file = Buffer.from('\ufeff{"text":"héllo"}\n\n# a note\n{"id":2,"text":"你好"}'.replaceAll('\n', end));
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
