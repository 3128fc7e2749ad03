import { expect, it } from 'vitest';
import { blocks, type Ride, Simulation, usageOf } from '../../test/support/simulation.ts';
import { Bucket } from './bucket.ts';
import { Pacer } from './pacer.ts';
import { readLimits } from './stated-limits.ts';

const MINUTE = 60_000;

it("reads both providers' limit headers, and ignores what is not a limit", () => {
  const openai = {
    'x-ratelimit-limit-tokens': '9000',
    'x-ratelimit-remaining-tokens': '10',
    'x-ratelimit-reset-tokens': '1m2.5s',
  };
  expect(readLimits(openai, 0)).toEqual({ tokens: { limit: 9000, remaining: 10, resetMs: 62_500 } });
  const anthropic = (unit: string) => ({
    [`anthropic-ratelimit-${unit}-limit`]: '50',
    [`anthropic-ratelimit-${unit}-remaining`]: '49',
    [`anthropic-ratelimit-${unit}-reset`]: '1970-01-01T00:00:03Z',
  });
  expect(readLimits({ ...anthropic('tokens'), ...anthropic('input-tokens') }, 1000)).toEqual({
    'input-tokens': { limit: 50, remaining: 49, resetMs: 2000 },
  });
  expect(readLimits({ ...openai, 'x-ratelimit-remaining-tokens': '-1' }, 0)).toBeUndefined();
});

it.each([
  ['requests', 50, 1, MINUTE],
  ['requests', 500, 1, 10_000],
  ['tokens', 100_000, 1000, MINUTE],
] as const)('paces a burst of five times a limit of %s (%i)', (unit, limit, cost, windowMs) => {
  const sim = new Simulation();
  const bucket = Object.assign(new Bucket(limit, 0), { windowMs });
  let refused = 0;
  sim.upstream = () => {
    const admitted = bucket.has(cost, sim.now);
    if (admitted) bucket.take(cost, sim.now);
    else refused++;
    const remaining = bucket.level(sim.now);
    const stated = { limit, remaining: Math.floor(remaining), resetMs: (limit - remaining) / bucket.perMs };
    return { limits: { [unit]: stated }, ...(!admitted && { end: 'other', extraMs: -1900 }) };
  };
  // The estimate of a prompt is a third too high.
  const rides = sim.askMany((5 * limit) / cost, {
    promptTokens: 1200,
    outputTokens: 100,
    chargedUpFront: true,
    answerMs: 2000,
  });
  sim.run();
  expect(refused / rides.length).toBeLessThan(0.03);
  expect((4 * windowMs + 2000) / sim.now).toBeGreaterThan(0.9);
});

it("a configured limit replaces the stated one, and one route's wait holds up no other", () => {
  const sim = new Simulation();
  sim.upstream = () => ({ limits: { requests: { limit: 1, remaining: 0 } } });
  const rides = sim.askMany(20, { routeLimits: { requests_per_minute: 10 } });
  expect(sim.ask({ route: 'acme/other' }).grantedAt).toBe(0);
  sim.run();
  expect(rides.at(-1)!.grantedAt).toBeCloseTo(MINUTE, -2);
});

/** Anthropic's cache, for prompts of `blocks`. */
function anthropic(minTokens = 1000) {
  const sim = new Simulation();
  const readableAt = new Map<string, number>();
  const writes: Ride[] = [];
  sim.upstream = (ride) => {
    const { prefixes = [], promptTokens } = ride.claim;
    const marked = prefixes.filter(
      ({ point, tokens }) => ride.grant!.cache?.points.includes(point!) && tokens >= minTokens,
    );
    const cacheRead = marked.findLast(({ hash }) => readableAt.get(hash)! <= sim.now)?.tokens ?? 0;
    const cacheWrite = (marked.at(-1)?.tokens ?? 0) - cacheRead;
    for (const { hash } of marked) if (!readableAt.has(hash)) readableAt.set(hash, sim.now + 1000);
    if (cacheWrite > 0) writes.push(ride);
    return { usage: usageOf({ input: promptTokens - cacheRead - cacheWrite, cacheRead, cacheWrite }) };
  };
  const ask = (...names: string[]) => sim.ask({ prefixes: blocks(...names), caching: 'marked', countable: true });
  const answered = (...names: string[]) => {
    const ride = ask(...names);
    sim.run();
    return ride.grant!;
  };
  return { sim, writes, ask, answered };
}

const MANUAL = ['m', 'm', 'm', 'm'];
const turnsOf = (grant: Ride['grant']) => grant!.cache?.points.map((point) => point[0]);

it('marks a prefix once it repeats, and sends one request ahead to write it', () => {
  const { sim, writes, ask } = anthropic();
  const rides = Array.from({ length: 50 }, (_, n) => ask(...MANUAL, `q${n}`));
  const unrelated = ask('other', 'x', 'x', 'x');
  sim.run();
  expect(writes).toEqual([rides[1]]);
  expect([turnsOf(rides[0]!.grant), turnsOf(rides[49]!.grant)]).toEqual([undefined, [3]]);
  expect([unrelated.grantedAt, unrelated.grant!.cache]).toEqual([0, undefined]);
  expect(sim.scheduler.warmTokens(blocks(...MANUAL, 'new'), sim.now).providers).toEqual({ 'acme/big': 2000 });
});

it('follows a growing conversation with a marker at its end', () => {
  const { answered } = anthropic();
  const turns = [[], ['a'], ['a', 'b']].map((more) => turnsOf(answered(...MANUAL, ...more)));
  expect(turns).toEqual([undefined, [3, 4], [4, 5]]);
});

it('buys an hour only for a prefix that keeps coming back after more than five minutes', () => {
  const { sim, answered } = anthropic();
  const ttls = [10, 10, 10, 70, 0].map((minutes, n) => {
    const ttl = answered(...MANUAL, `q${n}`).cache?.ttl;
    sim.run(minutes * MINUTE);
    return ttl;
  });
  expect(ttls).toEqual([undefined, undefined, '1h', '1h', undefined]);
});

it('stops marking what comes only in pairs, and what the model will not cache', () => {
  const pairs = anthropic();
  for (let n = 0; n < 200; n++) pairs.answered(`pair${n >> 1}`, ...MANUAL, `q${n}`);
  expect(pairs.writes.length).toBeLessThan(30);

  const picky = anthropic(4096);
  expect([1, 2, 3].map((n) => turnsOf(picky.answered(...MANUAL, `q${n}`)))).toEqual([undefined, [3], undefined]);
});

it('spares a hold only what a counted prompt proves', () => {
  const { sim, answered } = anthropic();
  expect(answered(...MANUAL, 'q1').sparedTokens).toBe(0);
  // 6,000 bytes of shared text lie within a prompt that was counted as 2,500 tokens.
  expect(answered(...MANUAL, 'q2').sparedTokens).toBe(3500);
  expect(sim.ask({ route: 'acme/other', prefixes: blocks(...MANUAL) }).grant!.sparedTokens).toBe(0);
});

it('a call that overtook others does not hand out their part of the allowance again', () => {
  const { claim } = new Simulation().ask();
  const pacer = new Pacer(0);
  const left = (remaining: number) => ({ requests: { limit: 100, remaining } });
  pacer.hear(left(99), pacer.take(claim, 0), 0);
  const receipts = Array.from({ length: 94 }, () => pacer.take(claim, 0));
  pacer.hear(left(52), receipts.at(-1), 200);
  expect(pacer.allows(claim, 200)).toBe(false);
});

it('marks the ends of few branches that fork from one whole prompt', () => {
  const { answered, writes } = anthropic();
  answered(...MANUAL);
  for (let n = 0; n < 50; n++) answered(...MANUAL, `branch${n}`, ...Array(20).fill('x'));
  expect(writes).toHaveLength(2);
});

it.each([
  { limit: 100, remaining: 0, resetMs: 1e12 },
  { limit: 1, remaining: 0 },
])('an absurd limit that is not repeated holds for five minutes: %o', (requests) => {
  const sim = new Simulation();
  sim.upstream = () => (sim.now === 0 ? { limits: { requests } } : {});
  sim.ask();
  sim.run();
  const rides = sim.askMany(100, {});
  expect(sim.ask({ startWithinMs: MINUTE }).refusal).toEqual({ cause: 'lane_slow', retryAfterMs: 5 * MINUTE });
  sim.run(5 * MINUTE + 2000);
  expect(rides.filter(({ endedAt }) => endedAt)).toHaveLength(100);
});

it('a call that is never sent uses none of a limit, and a huge allowance no more than all of it', () => {
  const { claim } = new Simulation().ask({ chargedUpFront: true });
  const huge = { ...claim, outputTokens: 1e9 };
  const pacer = new Pacer(0);
  pacer.hear({ tokens: { limit: 30_000, remaining: 30_000 } }, undefined, 0);
  pacer.release(huge, pacer.take(huge, 0), undefined, 0);
  expect(pacer.allows(huge, 0)).toBe(true);
  pacer.release(huge, pacer.take(huge, 0), { end: 'unreachable' }, 0);
  expect([pacer.allows(claim, 0), pacer.allows(claim, 10_000)]).toEqual([false, true]);
});

it('judges a wait by what is really ahead: the same route, at its own size', () => {
  const sim = new Simulation();
  const terms = { routeLimits: { tokens_per_minute: 200_000 }, startWithinMs: 10 * MINUTE };
  sim.askMany(1500, { ...terms, promptTokens: 500 });
  expect(sim.ask({ ...terms, promptTokens: 100_000 }).refusal).toBeUndefined();
  expect(sim.ask({ ...terms, route: 'acme/rare', routeLimits: { requests_per_minute: 10 } }).refusal).toBeUndefined();
  const large = sim.askMany(100, { ...terms, promptTokens: 100_000 });
  expect(large.at(-1)!.refusal?.cause).toBe('lane_slow');
});
