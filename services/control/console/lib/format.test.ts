import { expect, test } from 'vitest';
import { percent, usd } from './format.ts';

test('no amount is rounded to nothing', () => {
  expect([0, 0.000042, 0.07, 1234.5, -0.003].map(usd)).toEqual([
    '$0.00',
    '$0.000042',
    '$0.07',
    '$1,234.50',
    '-$0.0030',
  ]);
});

test('only none is 0%, and only all is 100%', () => {
  expect([0, 0.001, 0.5, 0.999, 1, 1.2].map(percent)).toEqual(['0%', '<1%', '50%', '>99%', '100%', '120%']);
});
