import { expect, it } from 'vitest';
import type { Advert } from './advert.ts';
import { outageOf, takeCensus } from './census.ts';

const node = (name: string, models: object[], down?: string) =>
  ({
    roles: ['executor'],
    node: { name, down, models: models.map((model) => ({ loaded: false, ...model })) },
  }) as Advert;

it('adds up slots, and keeps a draining or departed provider known but unserved', () => {
  const executor = (lanes: Record<string, number>): Advert => ({ roles: ['executor'], lanes });
  const census = takeCensus([executor({ a: 2, b: 0 }), executor({ a: 3, 'local/m': 1 })], [executor({ c: 9 })]);
  expect(census.lanes.get('a')).toMatchObject({ slots: 5, executors: 2 });
  expect([...census.lanes.keys()]).toEqual(['a', 'local/m']);
  expect(census.providers).toEqual(new Set(['a', 'b', 'c']));
});

it('credits a model with only what it can do on every node, in either order', () => {
  const nodes = [
    node('one', [{ id: 'm', context: 8192, tools: true, images: false }]),
    node('two', [{ id: 'm', context: 32_768, images: true, loaded: true }]),
  ];
  for (const present of [nodes, nodes.toReversed()]) {
    const expected = { context: 8192, tools: true, images: false, loaded: true };
    expect(takeCensus(present, []).models.get('m')).toMatchObject(expected);
  }
});

it("remembers a departed node's models until it is back, but never the starter", () => {
  const departed = [node('one', [{ id: 'm', loaded: true }]), node('starter', [{ id: 's', starter: true }])];
  expect([...takeCensus([], departed).models.values()]).toEqual([{ id: 'm', loaded: false }]);
  expect([...takeCensus([node('one', [{ id: 'new' }])], departed).models.keys()]).toEqual(['new']);
});

it('blames a node that is down for its own models, or for any if it never listed them', () => {
  const listed = takeCensus([node('one', [{ id: 'm' }], 'refused')], []);
  const silent = takeCensus([node('two', [], 'refused')], []);
  expect(['local/m', 'local/x'].map((lane) => outageOf(listed, lane)?.name)).toEqual(['one', undefined]);
  expect(['local/x', 'acme'].map((lane) => outageOf(silent, lane)?.name)).toEqual(['two', undefined]);
});
