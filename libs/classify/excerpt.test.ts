import fc from 'fast-check';
import { expect, it } from 'vitest';
import { excerpt } from './excerpt.ts';

it('keeps both ends of any text in whole characters, within a bound, and leaves an excerpt as it is', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', ' ', '😀'), maxLength: 3000, size: 'max' }), (middle) => {
      const cut = excerpt(`first ${middle} last`);
      expect(cut).toMatch(/^first .* last$/s);
      expect(cut.length).toBeLessThan(1500);
      expect(cut).not.toMatch(/\p{Surrogate}/u);
      expect(excerpt(cut)).toBe(cut);
    }),
    { seed: 1 },
  );
});
