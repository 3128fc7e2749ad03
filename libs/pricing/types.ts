/** Money is a whole number of billionths of a US dollar. */
export type Nanos = number;

/** Tokens of one call. No token is counted twice: the prompt is the sum of the first four. */
export interface Usage {
  input: number;
  cacheRead: number;
  /** Written to the provider's cache with its default lifetime. */
  cacheWrite: number;
  /** Written with a longer, dearer lifetime. */
  cacheWriteLong: number;
  output: number;
  /** The upstream gave no count, or only part of one. */
  estimated: boolean;
}
