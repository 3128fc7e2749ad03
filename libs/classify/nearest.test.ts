import { expect, it } from 'vitest';
import { seededRandom } from './hash.ts';
import { NearestVectors } from './nearest.ts';
import { dot, normalize } from './vectors.ts';

it.each([128, 50])('finds every close vector among 5,000 of %i dimensions', (dimensions) => {
  const random = seededRandom(1);
  const randomVector = () => normalize(new Float32Array(dimensions).map(() => random() - 0.5));
  const vectors = Array.from({ length: 5000 }, randomVector);
  const nearest = new NearestVectors(vectors);
  for (const [row, vector] of vectors.slice(0, 200).entries()) {
    const query = normalize(randomVector().map((noise, axis) => vector[axis]! + 0.5 * noise));
    expect(nearest.find(query, 3)[0]).toEqual({ row, similarity: dot(query, vector, 0) });
  }
});

it('gives all there are when asked for more, the earlier of equals first', () => {
  const nearest = new NearestVectors([Float32Array.of(0, 1), Float32Array.of(1, 0), Float32Array.of(1, 0)]);
  expect(nearest.find(Float32Array.of(1, 0), 5).map(({ row }) => row)).toEqual([1, 2, 0]);
});
