import { z } from 'zod';
import { KEEP_MS } from './stored.ts';

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const WINDOW_ADVICE = 'give a time of up to 30 days, such as "24h", "10m", "90s" or "2d"';

export const DEFAULT_WINDOW = '24h';

/** NaN unless the text is a window. */
export function windowMs(window: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([smhd])$/.exec(window.trim().toLowerCase()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? Number.NaN));
  return ms > 0 && ms <= KEEP_MS ? ms : Number.NaN;
}

const USD_ADVICE = 'give an amount of US dollars, such as 2.5';
const amountSchema = z
  .string()
  .regex(/^\s*\d*\.?\d+\s*$/, USD_ADVICE)
  .transform(Number);

/** What any of the APIs may say about how a batch is run. Metadata and headers carry only text. */
export const termsSchema = z.object({
  completion_window: z
    .string(WINDOW_ADVICE)
    .refine((window) => windowMs(window) > 0, WINDOW_ADVICE)
    .default(DEFAULT_WINDOW),
  max_usd: z.union([z.number(), amountSchema], USD_ADVICE).pipe(z.number().min(0).max(1_000_000)).optional(),
  provider_batch: z.union([z.boolean(), z.stringbool()], 'give true or false').optional(),
});

export const keepSchema = z
  .object({
    anchor: z.literal('created_at').optional(),
    seconds: z.coerce
      .number()
      .int()
      .min(1)
      .max(KEEP_MS / 1000),
  })
  .nullish()
  .transform((after) => (after ? after.seconds * 1000 : KEEP_MS));
