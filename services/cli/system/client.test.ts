import { expect, test } from 'vitest';
import { segment } from './client.ts';

test.each(['', '.', '..'])('the name "%s" is refused, as a URL would drop it', (name) => {
  expect(() => segment(name)).toThrow('not a valid name');
});

test.each(['...', '%2e%2e', '../keys', 'a?b#c'])('the name "%s" stays one step of its path', (name) => {
  const { pathname } = new URL(`http://localhost/models/${segment(name)}`);
  expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'models', name]);
});
