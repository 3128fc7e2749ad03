import { LRUCache } from 'lru-cache';
import { expect, it } from 'vitest';
import { blocks, Simulation, usageOf } from '../../test/support/simulation.ts';

const loaded = (fields = {}) => [{ loaded: true, prefillTokenMs: 0.1, ...fields }];
const chain = (name: string, length: number) => blocks(name, ...Array(length - 1).fill('x'));

/** Gives each node an LRU cache of so many blocks, and counts the tokens that miss it. */
function withCaches(sim: Simulation, size: number) {
  const caches = new Map([...sim.servers.keys()].map((node) => [node, new LRUCache<string, true>({ max: size })]));
  const totals = { prefilled: 0 };
  sim.upstream = ({ claim: { prefixes = [], promptTokens }, grant }) => {
    const cache = caches.get(grant!.node!)!;
    const cacheRead = prefixes.findLast(({ hash }) => cache.has(hash))?.tokens ?? 0;
    for (const { hash } of prefixes.toReversed()) cache.set(hash, true);
    totals.prefilled += promptTokens - cacheRead;
    return { usage: usageOf({ input: promptTokens - cacheRead, cacheRead }), extraMs: (promptTokens - cacheRead) / 10 };
  };
  return totals;
}

it('runs only as many conversations as stay warm, and starts the others as room appears', () => {
  const sim = new Simulation(loaded(), loaded());
  const totals = withCaches(sim, 240);
  for (let n = 0; n < 24; n++) {
    let turn = 0;
    sim.callers(1, () =>
      turn++ < 10 ? { model: 'a', prefixes: chain(`c${n}`, 20 + turn), answerMs: 300 } : undefined,
    );
  }
  sim.run();
  expect(totals.prefilled).toBeLessThan(1.1 * 24 * 30 * 500);
});

it('a cold prompt is passed over for no longer than the maximum wait', () => {
  const sim = new Simulation(loaded());
  sim.callers(12, () => ({ model: 'a', prefixes: chain('warm', 10) }));
  sim.run(5000);
  const cold = sim.ask({ model: 'a', prefixes: chain('cold', 10) });
  sim.run(40_000);
  expect(cold.grantedAt! - cold.askedAt).toBeCloseTo(30_500, -3.1);
});

it('waits for the warm node only as long as a prefill would take', () => {
  const sim = new Simulation(loaded(), loaded());
  const rides = sim.askMany(5, { model: 'a', prefixes: chain('shared', 10), answerMs: 5000 });
  sim.run();
  expect(rides.map(({ grant, grantedAt }) => `${grant!.node} ${grantedAt}`)).toEqual([
    ...Array(4).fill('n0 0'),
    'n1 500',
  ]);
});

it('learns from reported misses how far back a cache reaches', () => {
  const sim = new Simulation(loaded());
  withCaches(sim, 30);
  const ask = (...names: string[]) => {
    for (const name of names) sim.ask({ model: 'a', prefixes: chain(name, 10) });
    sim.run();
  };
  const isWarm = (name: string) => sim.scheduler.warmTokens(chain(name, 10), sim.now).models.has('a');
  ask('p', 'p', 'q', 'r', 's', 't', 'u', 'v');
  expect(isWarm('p')).toBe(true);
  ask('r');
  expect([isWarm('p'), isWarm('v')]).toEqual([false, true]);
});

it('admits by tokens where the slots share a pool, and lets no small request pass a large one', () => {
  const sim = new Simulation(loaded({ poolTokens: 8000 }));
  const sized = (promptTokens: number) => sim.ask({ model: 'a', promptTokens, outputTokens: 1000 });
  const rides = [2000, 2000, 6000, 10, 20_000].map(sized);
  sim.run();
  expect(rides.map(({ grantedAt }) => grantedAt)).toEqual([0, 0, 1000, 2000, 3000]);
});

it('an allowance that the pool could never hold counts as much as recent answers', () => {
  const sim = new Simulation(loaded({ poolTokens: 8000 }));
  sim.upstream = () => ({ usage: usageOf({ input: 10, output: 3500 }) });
  const rides = sim.askMany(8, { model: 'a', outputTokens: 128_000 });
  sim.run();
  expect(rides.map(({ grantedAt }) => grantedAt)).toEqual([0, 0, 0, 0, 1000, 1000, 2000, 2000]);
});

it('a node that fails fast or has stalled gets no work while another serves the model', () => {
  const sim = new Simulation(loaded(), loaded(), loaded({ stalled: true }));
  sim.upstream = ({ grant }) => (grant!.node === 'n0' ? { end: 'unreachable', extraMs: -999 } : {});
  const rides = sim.askMany(100, { model: 'a' });
  sim.run(900);
  expect(
    rides
      .flatMap(({ grant }) => grant?.node ?? [])
      .sort()
      .join(''),
  ).toBe('n0'.repeat(4) + 'n1'.repeat(4));
});

it('a request that needs a whole pool drains one node, and the others work on', () => {
  const sim = new Simulation(...[1, 2, 3].map(() => loaded({ poolTokens: 8000 })));
  let n = 0;
  sim.callers(16, () => ({ model: 'a', outputTokens: 100, answerMs: 1000 + ((n++ * 700) % 4000) }));
  sim.run(10_000);
  const large = sim.ask({ model: 'a', promptTokens: 20_000 });
  let leastBusy = Infinity;
  while (!large.grant) {
    sim.run(50);
    leastBusy = Math.min(leastBusy, [...sim.servers.values()].filter(({ running }) => running.size >= 3).length);
  }
  expect(leastBusy).toBe(2);
  expect(large.grantedAt! - large.askedAt).toBeLessThan(7000);
});
