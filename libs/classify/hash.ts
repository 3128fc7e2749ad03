/** Folds one more number into a 32-bit hash. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(Math.imul(hash, 0x01000193) ^ value, 0x9e3779b1);
  // Thirty bits stay a small integer in V8, which needs no allocation.
  return (product ^ (product >>> 15)) & 0x3fffffff;
}

export function hashText(text: string): number {
  let hash = 1;
  for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
  return hash;
}

/** Numbers from 0 to below 1 that look random and are the same for the same seed. */
export function seededRandom(seed: number): () => number {
  let step = 0;
  return () => mix(mix(seed, step++), seed) / 2 ** 30;
}
