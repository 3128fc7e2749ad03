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

/** US dollars per million tokens, for each kind of token in `Usage`. */
export type Rates = Readonly<Record<Exclude<keyof Usage, 'estimated'>, number>>;

/** A complete price: whatever its source left out has been filled in. */
export interface Price extends Rates {
  /** A prompt of more than `above` tokens is billed wholly at that tier. By rising threshold. */
  tiers: readonly (Rates & { above: number })[];
}

/** What is known of a provider's model. What is absent is unknown. */
export interface ModelTerms {
  price?: Price;
  context?: number;
  maxOutput?: number;
  tools?: boolean;
  images?: boolean;
}
