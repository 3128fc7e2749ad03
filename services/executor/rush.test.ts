import { expect, test } from 'vitest';
import { Rush } from './rush.ts';

const lastAnswer = (rush: Rush, from: number, calls: number, perSecond: number) =>
  Array.from({ length: calls }, (_, call) => rush.count(from + (call * 1000) / perSecond)).at(-1);

test('a rush takes a lasting rate, and is over after a pause', () => {
  const rush = new Rush();
  expect(lastAnswer(rush, 1000, 1000, 1500)).toBe(false);
  expect(lastAnswer(rush, 5000, 1000, 1_000_000)).toBe(false);
  expect(lastAnswer(rush, 9000, 1000, 2500)).toBe(true);
  expect(rush.count(10_000)).toBe(false);
});
