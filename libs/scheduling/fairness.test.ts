import { expect, it } from 'vitest';
import { type Ride, Simulation, usageOf } from '../../test/support/simulation.ts';
import { BATCH } from './claim.ts';
import { MAX_WAITING } from './scheduler.ts';

const oneNode = () => new Simulation([{ loaded: true }]);
const started = (rides: Ride[]) => rides.filter(({ grant }) => grant).length;

it("one request passes another client's 5,000, whatever that one's weight", () => {
  const sim = oneNode();
  sim.askMany(5000, { model: 'a', weight: 1000 });
  sim.run(3500);
  const ride = sim.ask({ model: 'a', client: 'other' });
  sim.run(1000);
  expect(ride.grantedAt).toBe(4000);
});

it('weights divide a saturated lane, with no credit for time away', () => {
  const sim = oneNode();
  sim.askMany(2000, { model: 'a' });
  sim.run(100_000);
  const heavy = sim.askMany(2000, { model: 'a', client: 'heavy', weight: 3 });
  sim.run(100_000);
  expect(started(heavy)).toBeCloseTo(300, -1);
});

it('batches get a tenth beside live work, and share that', () => {
  const sim = oneNode();
  const [first, second] = ['one', 'two'].map((batch) => sim.askMany(500, { model: 'a', rank: BATCH, batch }));
  sim.askMany(2000, { model: 'a' });
  sim.run(100_000);
  expect([started(first!) - 4, started(second!)]).toEqual([expect.closeTo(20, -0.5), expect.closeTo(20, -0.5)]);
});

it("a client's rate makes it wait, across lanes, and holds up nobody else", () => {
  const sim = oneNode();
  const limited = sim.askMany(30, (n) => ({
    model: n % 2 ? 'a' : undefined,
    clientLimits: { requests_per_minute: 10 },
  }));
  sim.run(30_500);
  expect(sim.ask({ model: 'a', client: 'other' }).grantedAt).toBe(sim.now);
  expect(started(limited)).toBe(15);
  sim.run();
  expect(sim.now).toBeCloseTo(121_000, -2);
});

it("a client's concurrency holds, and its live requests go before its batch in another lane", () => {
  const sim = oneNode();
  const clientLimits = { concurrency: 2 };
  sim.askMany(10, { rank: BATCH, clientLimits });
  const live = sim.ask({ model: 'a', clientLimits });
  expect(started(sim.rides)).toBe(2);
  sim.run();
  expect([live.grantedAt, sim.now]).toEqual([1000, 6000]);
});

it('a client is charged the tokens that it really used', () => {
  const sim = oneNode();
  sim.upstream = () => ({ usage: usageOf({ input: 100, output: 2900 }) });
  sim.callers(1, () => ({ model: 'a', clientLimits: { tokens_per_minute: 6000 } }));
  sim.run(600_000);
  expect(started(sim.rides)).toBeCloseTo(22, -0.5);
});

it('a request that cannot start in time is refused, unless its fair turn comes soon', () => {
  const sim = oneNode();
  sim.askMany(1000, { model: 'a' });
  sim.run(10_000);
  expect(sim.ask({ model: 'a', startWithinMs: 60_000 }).refusal).toEqual({ cause: 'lane_slow', retryAfterMs: 179_000 });
  expect(sim.ask({ model: 'a', startWithinMs: 60_000, client: 'other' }).refusal).toBeUndefined();
  expect(sim.ask({ model: 'a', startWithinMs: 60_000, rank: BATCH }).refusal).toBeUndefined();

  const limited = sim.askMany(3, { client: 'slow', startWithinMs: 90_000, clientLimits: { requests_per_minute: 1 } });
  expect(limited.map(({ refusal }) => refusal?.cause)).toEqual([undefined, undefined, 'client_limit']);
});

it('a full lane refuses only the client that filled it', () => {
  const sim = oneNode();
  expect(sim.askMany(MAX_WAITING + 5, { model: 'a' }).at(-1)!.refusal?.cause).toBe('lane_full');
  expect(sim.ask({ model: 'a', client: 'other' }).refusal).toBeUndefined();
});

it.each([undefined, 'a'])("a client's small batch lines leave it the tokens for a large live request (%s)", (model) => {
  const sim = oneNode();
  const clientLimits = { tokens_per_minute: 6000 };
  sim.upstream = ({ claim }) => ({ usage: usageOf({ input: claim.promptTokens }) });
  sim.askMany(200, { rank: BATCH, clientLimits, promptTokens: 500, outputTokens: 0 });
  sim.run(200);
  const live = sim.ask({ model, clientLimits, promptTokens: 3000, outputTokens: 0 });
  sim.run(40_000);
  expect(live.grantedAt).toBeCloseTo(30_000, -3);
});
