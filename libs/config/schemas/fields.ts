import { z } from 'zod';

/** The name of a client, a provider or a profile. */
export const nameSchema = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,31}$/, 'use 1 to 32 lowercase letters, digits and dashes, with no dash first');

export const modelIdSchema = z.string().regex(/^\S{1,256}$/, 'use a model name of 1 to 256 characters, with no spaces');

export const usdSchema = z.number().min(0).max(1_000_000);

export const tokensSchema = z.int().min(0);

export function textOfAtMost(maxBytes: number): z.ZodString {
  return z.string().refine((text) => Buffer.byteLength(text) <= maxBytes, `shorten it to ${maxBytes} bytes or fewer`);
}

/** Sibyl's files write 0 for a setting that is left at its default. */
export function integerWithDefault(fallback: number, max: number): z.ZodDefault<z.ZodInt> {
  return z
    .int()
    .min(0)
    .max(max)
    .overwrite((value) => value || fallback)
    .default(fallback);
}

/** Sibyl's files write 0, an empty text or an empty list for a field that is not set. It comes out as absent. */
export function unsetIfEmpty<T extends z.ZodType<number | string | string[]>>(
  schema: T,
): z.ZodOptional<z.ZodPipe<T, z.ZodTransform<z.output<T> | undefined, z.output<T>>>> {
  return schema
    .transform((value) => ((typeof value === 'number' ? value : value.length) ? value : undefined))
    .optional();
}
