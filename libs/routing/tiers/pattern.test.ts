import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, it } from 'vitest';
import { compilePattern, MAX_HITS, mayHangElsewhere } from './pattern.ts';

it.each([
  ['[[:digit:]]+', 'v12 and 3', 2],
  ['[^[:space:]]+@', 'to a@b', 1],
  ['\\<api\\>', 'api rapid api', 2],
  ['PII|GDPR', 'pii', 1],
  ['one.liner', 'one\nliner one-liner', 1],
  ['a\\-b', 'a-b', 1],
  ['x*', 'abc', 1],
  ['a', 'a'.repeat(1000), MAX_HITS],
  ['(a+)+$', `${'a'.repeat(50_000)}!`, 0],
  [`${'a?'.repeat(40)}${'a'.repeat(40)}b`, 'a'.repeat(60), 0],
  [`${'(a|a)'.repeat(40)}b`, 'a'.repeat(60), 0],
])('pattern %# counts its hits', (source, text, hits) => {
  expect(compilePattern(source).hits(text, MAX_HITS)).toBe(hits);
});

it.each(['(a', 'a)', '(?=a)', '(a)\\1', '[a', '*a'])('refuses %s', (source) => {
  expect(() => compilePattern(source)).toThrow();
});

it('matches as RE2 does, whichever engine runs', () => {
  const piece = fc.constantFrom(
    'a',
    'B',
    'é',
    ' ',
    '.',
    '\\b',
    '|',
    'a?',
    '(a|b)',
    '(ab)?',
    '[ab]',
    '[^a]',
    '^',
    '$',
    '\\w',
  );
  const text = fc.string({ unit: fc.constantFrom('a', 'b', 'é', ' ', '\n', '\r', '😀'), maxLength: 8 });
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 6 }), text, (pieces, sample) => {
    const source = pieces.join('');
    const expected = RE2JS.compile(source, RE2JS.CASE_INSENSITIVE).test(sample);
    expect(compilePattern(source).hits(sample, 1)).toBe(Number(expected));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

it.each([
  ['(a+)+', true],
  ['((a*)b)*', true],
  ['(a{1,3}){2,}', true],
  ['(a|a)*', true],
  ['(a|b)*', false],
  ['(a+)?', false],
  ['([+*])+', false],
  ['\\(a+\\)+', false],
])('%s may hang another engine: %s', (source, hangs) => {
  expect(mayHangElsewhere(source)).toBe(hangs);
});
