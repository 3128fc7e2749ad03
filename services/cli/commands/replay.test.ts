import { expect, test } from 'vitest';
import { command } from './replay.ts';

test.each([
  ['2027-01-31T08:00', '2027-01-31T08:00Z'],
  ['2027-01-31T08:00:00+02:00', '2027-01-31T08:00:00+02:00'],
  ['2027-01-31', '2027-01-31'],
])('--since %s means the same in every time zone', (given, since) => {
  const replay = command();
  replay.parseOptions(['--since', given]);
  expect(replay.opts()).toEqual({ since });
});
