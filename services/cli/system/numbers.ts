/** To the cent, and further where that would hide an amount. */
export function dollars(usd: number): string {
  const digits = usd !== 0 && Math.abs(usd) < 1 ? 6 : 2;
  return usd.toLocaleString('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: digits });
}

export const grouped = (count: number): string => count.toLocaleString('en-US');

export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export const limitText = (usd: number | undefined): string | undefined => (usd ? dollars(usd) : undefined);
