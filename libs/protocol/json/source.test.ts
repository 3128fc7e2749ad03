import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonSource } from './source.ts';

const long = fc.string({ unit: 'grapheme', minLength: 64, maxLength: 80 });
const huge = fc.constantFrom('a', 'é', '"').map((letter) => letter.repeat(17_000));
const document = fc.dictionary(
  fc.string({ unit: 'grapheme', maxLength: 3 }),
  fc.oneof(fc.jsonValue({ maxDepth: 2 }), long, huge, fc.array(fc.oneof(long, fc.record({ 'a:é': long })))),
);

test('whatever is copied from the source stands for the same value', () => {
  const property = fc.property(document, fc.constantFrom(0, 2), (drawn, indent) => {
    const text = JSON.stringify(drawn, null, indent);
    const root = JSON.parse(text);
    const source = new JsonSource(Buffer.from(text), root);
    expect(source.write(root)).toBe(text);
    for (const value of [Object.entries(root), structuredClone(root)]) {
      expect(JSON.parse(source.writeBytes(value).toString())).toEqual(value);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 100 });
});

test('of a key that comes twice, the last counts', () => {
  const text = `{"a":"${'x'.repeat(70)}","a":"${'y'.repeat(70)}","b":"${'x'.repeat(70)}","b":"short"}`;
  const root = JSON.parse(text);
  expect(JSON.parse(new JsonSource(Buffer.from(text), root).write({ ...root }))).toEqual(root);
});
