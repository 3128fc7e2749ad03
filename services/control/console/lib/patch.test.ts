import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergePatch } from '../../../../libs/config-writer/merge-patch.ts';
import { patchBetween } from './patch.ts';

const name = fc.constantFrom('a', 'b', 'c');
const leaf = fc.oneof(fc.boolean(), fc.nat(2), fc.array(fc.nat(2), { maxLength: 2 }));
const mapOf = (value: fc.Arbitrary<unknown>) => fc.dictionary(name, value, { noNullPrototype: true });
const settings = mapOf(fc.oneof(leaf, mapOf(leaf)));

test('the server turns what was read into what was edited', () => {
  const property = fc.property(settings, settings, (before, after) => {
    expect(mergePatch(before, patchBetween(before, after))).toEqual(after);
  });
  fc.assert(property, { seed: 1 });
});

test('what is unchanged is not sent', () => {
  const before = { weight: 1, models: ['a'], budget: { daily_usd: 5, monthly_usd: 50 } };
  expect(patchBetween(before, { ...before, budget: { daily_usd: 5 } })).toEqual({ budget: { monthly_usd: null } });
});
