/** Turns text into a vector of length 1, so that a dot product is a cosine. */
export interface Embedder {
  /** Changes whenever the vectors would, so it can key a cache. */
  readonly id: string;
  /** The vector depends on this text alone, never on what else is being embedded. */
  embed(text: string): Promise<Float32Array>;
}
