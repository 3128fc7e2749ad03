import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quantizeToQ8, widenBf16 } from './numbers.ts';

function decodeF16(bits: number) {
  const [exponent, fraction] = [bits >> 10, (bits & 1023) / 1024];
  return exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
}

test('widens BF16 exactly', () => {
  expect([...widenBf16(Uint8Array.of(0x80, 0x3f, 0x20, 0xc0))]).toEqual([1, -2.5]);
});

test('a quantized block gives back each value within half a step, at any magnitude', () => {
  const block = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 32, maxLength: 32 });
  const property = fc.property(block, fc.integer({ min: -40, max: 0 }), (integers, power) => {
    const values = Float32Array.from(integers, (integer) => integer * 2 ** power);
    const bytes = Buffer.from(quantizeToQ8(values));
    const scale = decodeF16(bytes.readUInt16LE());
    const errors = values.map((value, index) => Math.abs(value - scale * bytes.readInt8(2 + index)));
    expect(Math.max(...errors)).toBeLessThanOrEqual(scale / 2);
    expect(scale).toBeLessThanOrEqual(Math.max(...values.map(Math.abs)) / 126 + 2 ** -24);
  });
  fc.assert(property, { seed: 1, examples: [[Array(32).fill(0), 0]] });
});
