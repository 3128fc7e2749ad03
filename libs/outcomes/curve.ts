const ROUNDING = 1e-9;

/** How well each side answered one request, from 0 to 1. */
export interface Results {
  local: number;
  provider: number;
}

/** What comes of sending every request whose score is `score` or more to the provider. */
export interface Point {
  score: number;
  /** Of the requests. */
  share: number;
  /** Of the provider's mean result. */
  quality: number;
  /** The standard error of `quality`. */
  error: number;
}

/** From no request to all of them. Requests of equal score go together, since no threshold can part them. */
export function curveOf(results: readonly Results[], scores: readonly number[]): Point[] {
  const ranked = results.map((row, at) => ({ ...row, score: scores[at] as number })).sort((a, b) => b.score - a.score);
  const sum = (term: (row: Results) => number): number => ranked.reduce((total, row) => total + term(row), 0);
  const best = sum(({ provider }) => provider);
  const bestSquares = sum(({ provider }) => provider ** 2);
  let total = sum(({ local }) => local);
  let squares = sum(({ local }) => local ** 2);
  let products = sum(({ local, provider }) => local * provider);
  const point = (score: number, share: number): Point => {
    if (best === 0) return { score, share, quality: 1, error: 0 };
    const quality = total / best;
    const spread = squares - 2 * quality * products + quality ** 2 * bestSquares;
    return { score, share, quality, error: share === 1 ? 0 : Math.sqrt(Math.max(0, spread)) / best };
  };
  const curve = [point(Number.MAX_VALUE, 0)];
  for (const [at, { local, provider, score }] of ranked.entries()) {
    total += provider - local;
    squares += provider ** 2 - local ** 2;
    products += provider * (provider - local);
    if (score !== ranked[at + 1]?.score) curve.push(point(score, (at + 1) / ranked.length));
  }
  return curve;
}

/** The curve is noisy, and a shortfall in quality is worse than a larger share, so the dial leaves one standard error. */
const assured = ({ quality, error }: Point): number => quality - error + ROUNDING;

/** The first point at or past each of `steps` equal steps of the share. */
export function thinned(curve: readonly Point[], steps: number): Point[] {
  const step = (point?: Point): number => (point ? Math.floor(point.share * steps + ROUNDING) : -1);
  return curve.filter((point, at) => step(point) > step(curve[at - 1]));
}

/** The point with the smallest share that keeps this much quality. */
export function pointFor(curve: readonly Point[], quality: number): Point {
  return curve.find((point) => point.quality + ROUNDING >= quality) ?? (curve.at(-1) as Point);
}

/** Where the dial stands at this setting. */
export function dialPoint(curve: readonly Point[], setting: number): Point {
  return curve.find((point) => assured(point) >= setting) ?? (curve.at(-1) as Point);
}

/** The most quality that can be assured while a request of this score stays local. */
export function qualityWithout(curve: readonly Point[], score: number): number {
  let most = 0;
  for (const point of curve) {
    if (point.score <= score) break;
    most = Math.max(most, assured(point));
  }
  return most;
}

/** The mean, over all shares, of the part of the gap in quality that is recovered. Undefined if there is no gap. */
export function apgr(curve: readonly Point[]): number | undefined {
  const floor = (curve[0] as Point).quality;
  if (floor >= 1) return undefined;
  let area = 0;
  for (const [at, { share, quality }] of curve.entries()) {
    const before = curve[at - 1];
    if (before) area += ((share - before.share) * (quality + before.quality)) / 2;
  }
  return (area - floor) / (1 - floor);
}
