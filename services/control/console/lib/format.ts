export const NONE = '–';

const decimal = (value: number, digits: number): string =>
  value.toLocaleString('en-US', { maximumFractionDigits: digits });

export const count = (value: number): string => decimal(value, 0);

export const plural = (value: number, noun: string, nouns = `${noun}s`): string =>
  `${count(value)} ${value === 1 ? noun : nouns}`;

/** To the cent, and to two digits where that would hide an amount. */
export function usd(amount: number): string {
  const small = Math.abs(amount) < 0.1 && amount !== Number(amount.toFixed(2));
  const digits = small ? { maximumSignificantDigits: 2, minimumSignificantDigits: 2 } : {};
  return amount.toLocaleString('en-US', { style: 'currency', currency: 'USD', ...digits });
}

/** Only none is 0%, and only all is 100%. */
export function percent(share: number): string {
  const rounded = Math.round(share * 100);
  if (share > 0 && rounded === 0) return '<1%';
  return share < 1 && rounded === 100 ? '>99%' : `${rounded}%`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${count(ms)} ms`;
  if (ms < 120_000) return `${decimal(ms / 1000, 1)} s`;
  return ms < 7_200_000 ? `${count(ms / 60_000)} min` : `${decimal(ms / 3_600_000, 1)} h`;
}

export function bytes(size: number): string {
  return size < 2 ** 30 ? `${count(size / 2 ** 20)} MiB` : `${decimal(size / 2 ** 30, 1)} GiB`;
}

/** In the reader's zone, with the day unless it is today. */
export function moment(iso: string): string {
  const date = new Date(iso);
  const day = date.toLocaleDateString('en-US', { month: 'short', day: 'numeric' });
  const time = date.toLocaleTimeString('en-GB');
  return date.toDateString() === new Date().toDateString() ? time : `${day}, ${time}`;
}
