import { expect, test } from 'vitest';
import { isClear } from './wording.ts';

test.each([
  ['a clear middle tier', [-3, 0, -3], 8, 0.2, true],
  ['a modest lead over the lowest tier', [-1.2, 0, -3], 8, 0.2, true],
  ['the same lead for the lowest tier', [0, -1.2, -3], 8, 0.2, false],
  ['the same lead over the highest tier', [-3, 0, -1.2], 8, 0.2, false],
  ['a long task between the two lower tiers', [-0.3, 0, -3], 60, 0.2, true],
  ['a long task that may need the highest', [-3, 0, -0.5], 60, 0.2, false],
  ['a lead that would go to the judge', [-2, 0, -3], 8, 2.5, false],
])('%s', (_name, odds, words, minMargin, clear) => {
  expect(isClear(odds, words, minMargin)).toBe(clear);
});
