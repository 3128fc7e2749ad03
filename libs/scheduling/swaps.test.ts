import { expect, it } from 'vitest';
import { seeded } from '../../test/support/seeded.ts';
import { Simulation } from '../../test/support/simulation.ts';
import { BATCH, CALIBRATION } from './claim.ts';

const node = (loaded?: string) => ['a', 'b', 'c'].map((id) => ({ id, loaded: id === loaded }));
const LOAD = 20_000;

it.each([1, 2, 3])('three nodes serve three models in random order near the lower bound (seed %i)', (seed) => {
  const random = seeded(seed);
  const sim = seed % 2 ? new Simulation(node(), node(), node()) : new Simulation(node('a'), node('a'), node('a'));
  sim.callers(64, () => (sim.rides.length < 1200 ? { model: 'abc'[Math.floor(random() * 3)] } : undefined));
  sim.run();
  expect(sim.now).toBeLessThan(1.25 * (100_000 + LOAD));
});

it('drains the loaded model before it swaps', () => {
  const sim = new Simulation(node().map((model) => ({ ...model, loadMs: 5000 })));
  sim.askMany(60, (n) => ({ model: 'ab'[n % 2] }));
  sim.run();
  expect(sim.loads).toEqual(['n0 a', 'n0 b']);
});

it.each([0, BATCH])('a live request gets its model past endless work of class %i', (rank) => {
  const sim = new Simulation(node('a'));
  sim.callers(16, () => ({ model: 'a', rank, answerMs: 3000 }));
  sim.run(5500);
  const ride = sim.ask({ model: 'b' });
  sim.run(100_000);
  expect(ride.startedAt! - ride.askedAt).toBeLessThanOrEqual((rank ? 0 : 30_000) + 3000 + LOAD);
});

it('the wait of a live request counts from its arrival, even if that falls in a load', () => {
  const sim = new Simulation(node());
  sim.callers(16, () => ({ model: 'a' }));
  sim.run(1000);
  const ride = sim.ask({ model: 'b' });
  sim.run(100_000);
  expect(ride.startedAt! - ride.askedAt).toBeLessThanOrEqual(30_000 + 1000 + LOAD);
});

it('a rare model gets its turn between two endless ones', () => {
  const sim = new Simulation(node('a'));
  for (const model of 'ab') sim.callers(16, () => ({ model }));
  sim.run(5000);
  sim.ask({ model: 'c' });
  sim.run(100_000);
  expect(sim.loads.slice(0, 2)).toEqual(['n0 b', 'n0 c']);
});

it.each([
  ['ab', 10_000],
  ['ab', 23_000],
  ['abc', 23_000],
])('busy models %s get a whole turn after each load, with a maximum wait of %i ms', (models, maxWaitMs) => {
  const sim = new Simulation(node('a'));
  for (const model of models) sim.callers(16, () => ({ model, maxWaitMs }));
  sim.run(300_000);
  expect(sim.rides.length / sim.loads.length).toBeGreaterThan(30);
});

it('a model that nobody serves takes a spare copy of another at once, and that one gets it back', () => {
  const sim = new Simulation(node('a'), node('a'));
  sim.askMany(2000, { model: 'a' });
  const ride = sim.ask({ model: 'b' });
  sim.run();
  expect(ride.startedAt).toBeLessThanOrEqual(1000 + LOAD);
  expect(sim.loads.map((load) => load.at(-1))).toEqual(['b', 'a']);
});

it('a lasting queue spreads to empty and long-idle nodes, and a short one evicts nothing', () => {
  const sim = new Simulation(node('a'), node('b'), node());
  sim.ask({ model: 'b' });
  sim.askMany(12, { model: 'a' });
  sim.run();
  expect(sim.loads).toEqual(['n2 a']);
  sim.callers(16, () => ({ model: 'a' }));
  sim.run(60_000);
  expect(sim.loads).toEqual(['n2 a', 'n1 a']);
});

it('a member of a group loads beside a busy one without a wait', () => {
  const sim = new Simulation([
    { id: 'a', loaded: true },
    { id: 'b', loadsBeside: ['a'] },
  ]);
  sim.callers(8, () => ({ model: 'a' }));
  expect(sim.ask({ model: 'b' }).grantedAt).toBe(0);
});

it('one batch loads each of its models once, however long it runs', () => {
  const sim = new Simulation(node());
  for (const model of 'abc') {
    let left = 600;
    sim.callers(12, () => (left-- > 0 ? { model, rank: BATCH, batch: 'one', answerMs: 4000 } : undefined));
  }
  sim.run();
  expect(sim.loads).toHaveLength(3);
});

it('two batches for different models take long turns', () => {
  const sim = new Simulation(node());
  for (const model of 'ab') sim.callers(12, () => ({ model, rank: BATCH, batch: model, answerMs: 4000 }));
  sim.run(1_000_000);
  expect(sim.loads).toEqual(['n0 a', 'n0 b', 'n0 a']);
});

it('batch work does not take the node between the requests of a live trickle', () => {
  const sim = new Simulation(node('a'));
  sim.ask({ model: 'a' });
  const line = sim.ask({ model: 'b', rank: BATCH });
  for (let n = 0; n < 10; n++) {
    sim.run(10_000);
    expect(sim.ask({ model: 'a' }).startedAt).toBe(sim.now);
  }
  sim.run();
  expect(line.endedAt).toBeDefined();
});

it('calibration leaves the spare slots of a working node alone', () => {
  const sim = new Simulation(node('a'));
  const live = sim.ask({ model: 'a', answerMs: 5000 });
  const sample = sim.ask({ model: 'a', rank: CALIBRATION });
  const later = sim.ask({ model: 'a', answerMs: 1000 });
  sim.run();
  expect([later.grantedAt, sample.grantedAt]).toEqual([later.askedAt, live.endedAt]);
});

it('calibration swaps only an idle node, and gives way at once', () => {
  const sim = new Simulation(node('a'));
  const lines = sim.askMany(400, { model: 'a', rank: BATCH });
  const samples = sim.askMany(4, { model: 'b', rank: CALIBRATION, answerMs: 600_000 });
  sim.run(200_000);
  expect(samples[0]!.grantedAt).toBeGreaterThanOrEqual(lines.at(-1)!.endedAt! + LOAD);

  const same = sim.ask({ model: 'b' });
  sim.run(5000);
  expect([same.grantedAt, samples.filter(({ recalled }) => recalled).length]).toEqual([same.askedAt, 1]);
  const other = sim.ask({ model: 'c' });
  sim.run(100);
  expect(other.grantedAt).toBe(other.askedAt);
});

it.each([
  ['ab', 5000, 40_000],
  ['ab', 20_000, 60_000],
  ['abc', 20_000, 100_000],
])('behind busy models %s that load in %i ms, a request at %i ms waits one turn for each', (models, loadMs, at) => {
  const sim = new Simulation([...models, 'rare'].map((id) => ({ id, loadMs, loaded: id === 'a' })));
  for (const model of models) sim.callers(8, () => ({ model }));
  sim.run(at);
  const ride = sim.ask({ model: 'rare' });
  sim.run(200_000);
  expect(ride.startedAt! - at).toBeLessThanOrEqual(models.length * (30_000 + 1000 + loadMs));
});
