import { expect, it } from 'vitest';
import { seededRandom } from '../classify/hash.ts';
import { UNKNOWN_LABELS } from '../classify/labels.ts';
import { apgr, curveOf, dialPoint, pointFor } from './curve.ts';
import { evaluate, scoreRows } from './evaluate.ts';
import { needsProvider } from './needs-provider.ts';
import { predict, ridge } from './ridge.ts';
import { fitScorer, forecastOf, type OutcomeRow, scoreOf } from './scorer.ts';

const lost = { local: 0, provider: 1 };
const tied = { local: 1, provider: 1 };

/** A quarter are about tax, on which the local model mostly fails. */
function rows(count: number, seed: number): OutcomeRow[] {
  const random = seededRandom(seed);
  const word = () =>
    Math.floor(random() * 400 + 1300)
      .toString(36)
      .replace(/\d/g, 'x');
  return Array.from({ length: count }, () => {
    const tax = random() < 0.25;
    const text = `${word()} ${word()} ${tax ? 'tax' : 'tea'} ${word()}`;
    return { text, labels: UNKNOWN_LABELS, ...(random() < (tax ? 0.8 : 0.05) ? lost : tied) };
  });
}

it('solves ridge regression', () => {
  const two = [
    { columns: [0], values: [1] },
    { columns: [0, 1], values: [1, 1] },
  ];
  // (XᵀX + I)w = Xᵀy is [[3, 1], [1, 2]]w = [4, 3].
  const weights = ridge(two, [1, 3], 2, 1);
  expect([...weights]).toEqual([expect.closeTo(1), expect.closeTo(1)]);
  expect(predict(two[1]!, weights)).toBeCloseTo(2);
});

it.each([
  ['the right order', [4, 3, 2, 1], 0.875],
  ['the wrong order', [1, 2, 3, 4], 0.125],
  ['equal scores', [1, 1, 1, 1], 0.5],
])('APGR of %s', (_name, scores, expected) => {
  expect(apgr(curveOf([lost, tied, tied, tied], scores))).toBeCloseTo(expected);
});

it('has no APGR where the provider does no better, and the dial then sends nothing', () => {
  const curve = curveOf([tied, tied], [1, 2]);
  expect(apgr(curve)).toBeUndefined();
  expect(dialPoint(curve, 1).share).toBe(0);
});

it('the dial leaves a standard error to spare', () => {
  const results = Array.from({ length: 100 }, (_, at) => (at < 20 ? lost : tied));
  const curve = curveOf(
    results,
    results.map((_, at) => -at),
  );
  expect(curve[0]!.error).toBeCloseTo(Math.sqrt((0.8 * 0.2) / 100));
  expect([pointFor(curve, 0.9).share, dialPoint(curve, 0.9).share]).toEqual([0.1, 0.13]);
});

it('finds what a model fails at, and its dial holds on rows that it has not seen', () => {
  const { apgr, dial } = evaluate(scoreRows(rows(600, 1), rows(2000, 2)));
  expect(apgr).toBeGreaterThan(0.75);
  for (const { setting, quality, standard_error, share, best_share } of dial) {
    expect(quality).toBeGreaterThan(setting - 2 * standard_error);
    expect(share).toBeLessThan(best_share + 0.15);
  }
});

it('says where a loss is likely, from few outcomes', () => {
  const shareSent = (word: string) => {
    const unseen = rows(400, 5).filter(({ text }) => text.includes(word));
    return scoreRows(rows(60, 3), unseen).filter((row) => needsProvider(row, undefined)).length / unseen.length;
  };
  expect(shareSent(' tax ')).toBeGreaterThan(0.5);
  expect(shareSent(' tea ')).toBeLessThan(0.1);
});

it('carries a failure over to other words by their labels', () => {
  const labels = (math: boolean) => ({ task: math ? 'math' : 'chat', difficulty: 'easy' }) as const;
  const scorer = fitScorer(
    rows(30, 4).map(({ text }, at) => ({ text, labels: labels(at < 12), ...(at < 12 ? lost : tied) })),
  );
  const gain = (math: boolean) => forecastOf(scorer, scoreOf(scorer, 'all new words here', labels(math))).gain;
  expect(gain(true)).toBeGreaterThan(0.8);
  expect(gain(false)).toBeLessThan(0.2);
});

it.each([
  [lost, true],
  [tied, false],
])('outcomes that are all alike give a plain answer, for any text', (results, expected) => {
  const scorer = fitScorer(Array(20).fill({ text: 'the same', labels: UNKNOWN_LABELS, ...results }));
  for (const text of ['the same', '', '你好']) {
    const forecast = forecastOf(scorer, scoreOf(scorer, text, UNKNOWN_LABELS));
    expect([needsProvider(forecast, undefined), needsProvider(forecast, 0.95)]).toEqual([expected, expected]);
  }
});
