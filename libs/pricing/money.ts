import type { Nanos } from './types.ts';

const NANOS_PER_USD = 1e9;

export function toNanos(usd: number): Nanos {
  return Math.round(usd * NANOS_PER_USD);
}

export function toUsd(nanos: Nanos): number {
  return nanos / NANOS_PER_USD;
}

/** An exact decimal, never with an exponent. */
export function usdText(nanos: Nanos): string {
  return nanos === 0
    ? '0'
    : toUsd(nanos)
        .toFixed(9)
        .replace(/\.?0+$/, '');
}
