export type CacheTtl = '5m' | '1h';

/**
 * The lifetime to buy for a prefix that will be used `reuses` more times, `gapMinutes` apart. The long one costs more to
 * write, so it pays only if the short one would lapse between uses, and more than one use follows.
 */
export function adviseTtl(reuses: number, gapMinutes: number): CacheTtl {
  return reuses >= 2 && gapMinutes > 5 ? '1h' : '5m';
}
