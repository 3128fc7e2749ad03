import type { HeaderValues } from '../protocol/types.ts';

export const UNITS = ['requests', 'tokens', 'input-tokens', 'output-tokens'] as const;
export type Unit = (typeof UNITS)[number];

export interface StatedLimit {
  limit: number;
  remaining: number;
  /** Until the allowance is whole again. */
  resetMs?: number;
}

/** What a provider's response says of its limits. */
export interface StatedLimits extends Partial<Record<Unit, StatedLimit>> {
  /** Since the call was sent, which can be well after its grant. */
  ageMs?: number;
}

const MS_PER: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

const headerNames = (name: (unit: Unit, field: string) => string): [Unit, string, string, string][] =>
  UNITS.map((unit) => [unit, name(unit, 'limit'), name(unit, 'remaining'), name(unit, 'reset')]);

const HEADERS = [
  ...headerNames((unit, field) => `x-ratelimit-${field}-${unit}`),
  ...headerNames((unit, field) => `anthropic-ratelimit-${unit}-${field}`),
];

/** OpenAI writes a duration, such as `6m0s`, and Anthropic a time. */
function resetMs(text: string, sentAt: number): number | undefined {
  if (/^\d{4}-/.test(text)) return Date.parse(text) - sentAt || undefined;
  const spans = [...text.slice(0, 40).matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return (
    spans.reduce((sum, [, count, unit]) => sum + Number(count) * (MS_PER[unit as string] as number), 0) || undefined
  );
}

export function readLimits(headers: HeaderValues, sentAt: number): StatedLimits | undefined {
  let limits: StatedLimits | undefined;
  for (const [unit, limitName, remainingName, resetName] of HEADERS) {
    if (headers[limitName] === undefined) continue;
    const limit = Number(headers[limitName]);
    const remaining = Number(headers[remainingName]);
    // Azure says -1 where it does not know.
    if (!(limit >= 1 && remaining >= 0 && Number.isFinite(limit + remaining))) continue;
    limits = { ...limits, [unit]: { limit, remaining, resetMs: resetMs(String(headers[resetName]), sentAt) } };
  }
  // Where Anthropic limits input and output apart, its `tokens` only repeats the tighter of the two.
  if (limits?.['input-tokens']) delete limits.tokens;
  return limits;
}
