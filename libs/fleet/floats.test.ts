import { expect, test } from 'vitest';
import type { Meter } from '../pricing/meters.ts';
import { Floats } from './floats.ts';
import type { Ask } from './ledger-store.ts';

const metersOf = (nanos: number): Meter[] => [{ name: '2027-01-01/client/app', limit: { nanos, label: 'budget' } }];
const ASK: Ask = { meters: metersOf(100_000), least: 10, most: 10 };

/** Floats whose account has just had a call end and another begin. */
function inUse(ask = ASK) {
  const books = { held: 0, forBatches: 0 };
  const floats = new Floats((_, nanos, forBatch) => {
    if (forBatch) books.forBatches += nanos;
    books.held += nanos;
  });
  floats.refill(ask, 7, 1000);
  expect(floats.draw(ask, 1001)).toBe(false);
  return { floats, books };
}

function funded() {
  const { floats, books } = inUse();
  const [topUp] = floats.review(1002);
  expect(topUp?.ask).toMatchObject({ most: 40, meters: [{ limit: { nanos: 90_000 } }] });
  topUp?.decided({ kind: 'held', nanos: 40 }, 1002);
  return { floats, books };
}

test('pays out no more than Redis granted and calls gave back', () => {
  const { floats, books } = funded();
  expect([1, 2, 3, 4, 5].map(() => floats.draw(ASK, 1003))).toEqual([true, true, true, true, false]);
  floats.refill(ASK, 9, 1004);
  expect(floats.draw(ASK, 1004)).toBe(false);
  floats.refill(ASK, 9, 1004);
  expect(floats.draw(ASK, 1004)).toBe(true);
  expect(books.held).toBe(8);
});

test('is given back when it is idle, and when Redis finds the budget no longer ample', () => {
  const idle = funded();
  expect(idle.floats.review(1200)).toEqual([]);
  const tight = funded();
  tight.floats.review(1003)[0]?.decided({ kind: 'wait' }, 1003);
  expect([idle.books.held, tight.books.held]).toEqual([0, 0]);
  expect(tight.floats.draw(ASK, 1004)).toBe(false);
});

test('is not drawn on after a silence of Redis, under a changed budget, or for a batch, which has its own', () => {
  const { floats } = funded();
  expect(floats.draw({ ...ASK, meters: metersOf(50_000) }, 1003)).toBe(false);
  expect(floats.draw({ ...ASK, share: 0.5 }, 1003)).toBe(false);
  expect(floats.draw(ASK, 1300)).toBe(false);
});

test('is never asked for where it would be more than a hundredth of a budget', () => {
  expect(inUse({ ...ASK, meters: metersOf(3999) }).floats.review(1002)).toEqual([]);
});

test('doubles each time that it has run dry, up to a hundredth of a budget', () => {
  const { floats } = funded();
  const sizes = Array.from({ length: 6 }, () => {
    while (floats.draw(ASK, 1003));
    const [topUp] = floats.review(1003);
    topUp?.decided({ kind: 'held', nanos: topUp.ask.most }, 1003);
    return topUp?.ask.most;
  });
  expect(sizes).toEqual([40, 80, 160, 320, 640, 1000]);
});

test("a batch's float is asked for and booked as a part of the batches' share", () => {
  const { floats, books } = inUse({ ...ASK, share: 0.5 });
  const [topUp] = floats.review(1002);
  expect(topUp?.ask).toMatchObject({ most: 40, share: 0.5 });
  topUp?.decided({ kind: 'held', nanos: 40 }, 1002);
  expect(books).toEqual({ held: 40, forBatches: 40 });
  expect(floats.draw(ASK, 1003)).toBe(false);
});
