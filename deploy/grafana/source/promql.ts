/** Series are named here without the prefix `turnout_`. */
const sum = (by: string, inner: string): string => (by ? `sum by (${by}) (${inner})` : `sum(${inner})`);

/** For a gauge of which each process has its own part. */
export const added = (series: string, by = ''): string => sum(by, `turnout_${series}`);

/** For a gauge that several processes may each report whole. */
export const agreed = (series: string, by = ''): string =>
  by ? `max by (${by}) (turnout_${series})` : `max(turnout_${series})`;

export const rate = (series: string, by = ''): string => sum(by, `rate(turnout_${series}[$__rate_interval])`);

export const quantile = (share: number, series: string, by?: string): string =>
  `histogram_quantile(${share}, ${rate(series, by ? `le, ${by}` : 'le')})`;

export const percentiles = (series: string): Record<string, string> =>
  Object.fromEntries([50, 95, 99].map((percent) => [`p${percent}`, quantile(percent / 100, series)]));

/** A part that has never been counted has no series, and is 0 here. Of nothing there is no share. */
export const share = (part: string, whole: string): string => `(${part} or 0 * ${whole}) / (${whole} > 0)`;
