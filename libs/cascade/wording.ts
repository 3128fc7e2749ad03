import { Features } from '../classify/features.ts';
import { LinearModel, type Sample } from '../classify/linear-model.ts';

export const NO_VECTOR = new Float32Array();

/** The leads, in log odds, from which a vector seldom changes the answer. Too low a tier costs the most. */
const SHORT_LEADS = { overall: 1, ofLowest: 2, atTop: 1.5 };
/** A longer task is no small edit, so all that is left to settle is whether it needs the highest tier. */
const LONG_WORDS = 40;
const LONG_LEADS = { overall: 0, ofLowest: 0, atTop: 1 };

/** The log odds of each tier, lowest first, or undefined if they leave doubt. */
export type Wording = (features: Features, words: number) => number[] | undefined;

export function isClear(odds: readonly number[], words: number, minMargin: number): boolean {
  const [best = 0, second = 0] = odds.toSorted((a, b) => b - a);
  const leadAtTop = Math.abs((odds.at(-1) ?? 0) - Math.max(...odds.slice(0, -1)));
  const needed = words < LONG_WORDS ? SHORT_LEADS : LONG_LEADS;
  const lead = best === odds[0] ? needed.ofLowest : needed.overall;
  return leadAtTop >= needed.atTop && best - second >= Math.max(minMargin, lead);
}

/** A linear model over words alone, which answers in microseconds. */
export async function fitWording(tiers: number, samples: readonly Sample[], minMargin: number): Promise<Wording> {
  const model = await LinearModel.fit(
    tiers,
    samples.map(({ features, label }) => ({
      features: Object.assign(new Features(NO_VECTOR), features, { vector: NO_VECTOR }),
      label,
    })),
  );
  return (features, words) => {
    const odds = model.predict(features).map(Math.log);
    return isClear(odds, words, minMargin) ? odds : undefined;
  };
}
