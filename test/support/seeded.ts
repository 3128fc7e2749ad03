import { hash } from 'node:crypto';

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed: number): () => number {
  let drawn = 0;
  return () => hash('sha1', `${seed}/${drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
}
