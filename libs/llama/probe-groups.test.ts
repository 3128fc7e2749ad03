import { expect, it } from 'vitest';
import { withGroups } from './probe-groups.ts';

/** What is learned from probes that each show these models loaded. */
function learned(...probes: string[]) {
  const models = probes.reduce(
    (earlier, running) =>
      withGroups(
        [...'abc'].map((id) => ({ id, loaded: running.includes(id) })),
        earlier,
      ),
    [],
  );
  return Object.fromEntries(models.flatMap(({ id, loadsBeside }) => (loadsBeside ? [[id, loadsBeside.join('')]] : [])));
}

it('learns which models stay when another loads, in that direction only, and keeps it', () => {
  expect(learned('a', 'b', 'c')).toEqual({});
  expect(learned('a', 'ab', 'c', '', 'b')).toEqual({ b: 'a' });
});

it('forgets it when a load evicts after all', () => {
  expect(learned('a', 'ab', 'a', 'b')).toEqual({});
});
