import { expect, test } from 'vitest';
import { Spill } from './spill.ts';

const WINDOW_S = 3600;

/** A node that answers a line a second, except while it is away. */
function run(lines: number, isAway = (_second: number) => false) {
  const spill = new Spill(0, WINDOW_S * 1000);
  let [answered, spilled] = [0, 0];
  for (let second = 0; second < WINDOW_S && answered + spilled < lines; second++) {
    const served = !isAway(second);
    answered += Number(served);
    spilled += spill.due({ now: second * 1000, answered, left: lines - answered - spilled, served });
  }
  return { spilled, unfinished: lines - answered - spilled };
}

test('nothing spills while the node meets the deadline', () => {
  expect(run(3000)).toEqual({ spilled: 0, unfinished: 0 });
});

test('little more than the excess spills', () => {
  const { spilled, unfinished } = run(5000);
  expect(unfinished).toBe(0);
  expect(spilled).toBeLessThan(5000 - WINDOW_S * 0.9);
});

test('a node that is away for a while makes lines wait', () => {
  expect(run(2000, (second) => second > 300 && second < 1200)).toEqual({ spilled: 0, unfinished: 0 });
  expect(run(2000, (second) => second < 900)).toEqual({ spilled: 0, unfinished: 0 });
});

test('a node that never returns does not cost the deadline', () => {
  expect(run(2000, (second) => second >= 500)).toEqual({ spilled: 1500, unfinished: 0 });
});
