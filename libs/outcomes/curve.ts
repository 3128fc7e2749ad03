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
}

/** From no request to all of them. Requests of equal score go together, since no threshold can part them. */
export function curveOf(results: readonly Results[], scores: readonly number[]): Point[] {
  const ranked = results.map((row, at) => ({ ...row, score: scores[at] as number })).sort((a, b) => b.score - a.score);
  const best = ranked.reduce((sum, { provider }) => sum + provider, 0);
  let total = ranked.reduce((sum, { local }) => sum + local, 0);
  const quality = (): number => (best > 0 ? total / best : 1);
  const curve = [{ score: Number.MAX_VALUE, share: 0, quality: quality() }];
  for (const [at, { local, provider, score }] of ranked.entries()) {
    total += provider - local;
    if (score !== ranked[at + 1]?.score) curve.push({ score, share: (at + 1) / ranked.length, quality: quality() });
  }
  return curve;
}

/** The first point at or past each of `steps` equal steps of the share. */
export function thinned(curve: readonly Point[], steps: number): Point[] {
  const step = (point?: Point): number => (point ? Math.floor(point.share * steps + 1e-9) : -1);
  return curve.filter((point, at) => step(point) > step(curve[at - 1]));
}

/** The point with the smallest share that keeps this much quality. */
export function pointFor(curve: readonly Point[], quality: number): Point {
  return curve.find((point) => point.quality >= quality - 1e-9) ?? (curve.at(-1) as Point);
}

/** The most quality that can be kept while a request of this score stays local. */
export function qualityWithout(curve: readonly Point[], score: number): number {
  let most = 0;
  for (const point of curve) {
    if (point.score <= score) break;
    most = Math.max(most, point.quality);
  }
  return most + 1e-9;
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
