import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeEach, describe, expect, inject, it } from 'vitest';
import { utcDay } from '../pricing/meters.ts';
import { journalDir } from '../records/journal.ts';
import type { JournalEntry } from '../records/tally.ts';
import { createLog } from '../telemetry/log.ts';
import { type Ask, LedgerStore } from './ledger-store.ts';
import { Store } from './redis.ts';

const LIMIT = 1000;
const OWNERS = 3;
const METER = { name: `${utcDay(Date.now())}/client/app`, limit: { nanos: LIMIT, label: 'budget' } };

const prefix = `test-${randomUUID().slice(0, 8)}`;
const store = new Store(inject('redisUrl'), prefix, createLog('silent'));
await store.open();
const { redis, keys } = store;
const dataDir = mkdtempSync(join(tmpdir(), 'turnout-'));
afterAll(() => {
  store.close();
  rmSync(dataDir, { recursive: true });
});

const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
const journal = (entry: JournalEntry) =>
  appendFileSync(join(journalDir(dataDir), 'all.jsonl'), `${JSON.stringify(entry)}\n`);
const inRedis = async () => (await redis.hmget(keys.meter(METER.name), 'spent', 'held')).map(Number);
const wipe = async () => redis.del(keys.format, ...(await redis.keys(`${prefix}:*`)));

/** Knows what it has really spent and holds, and keeps each of its calls to send it again later. */
class Owner {
  readonly id = randomUUID();
  readonly calls: (() => Promise<unknown>)[] = [];
  readonly holds: number[] = [];
  readonly ledger: LedgerStore;
  spent = 0;

  constructor() {
    const script: Store['script'] = (name) => {
      const run = store.script(name);
      return (...args) => {
        if (name === 'syncLedger') this.calls.push(() => run(...args));
        return run(...args);
      };
    };
    this.ledger = new LedgerStore({ redis, keys, script, askRunId: store.askRunId.bind(store) } as Store, dataDir);
  }

  sync(...asks: Ask[]) {
    const position = { spent: this.spent, held: sum(this.holds), heldForBatches: 0 };
    return this.ledger.sync(this.id, new Map([[METER.name, position]]), asks);
  }

  settle(percent: number) {
    const nanos = Math.floor(((this.holds.shift() ?? 0) * percent) / 100);
    this.spent += nanos;
    journal({ kind: 'settled', time: 1, owner: this.id, meters: [METER.name], nanos });
  }
}

async function joined() {
  const owner = new Owner();
  await owner.ledger.restore();
  return owner;
}

class World {
  readonly owners: Owner[] = [];
  chargedToDead = 0;
  /** A dead owner's last settlements can be charged on top of their holds. That errs on the side of the budget. */
  overcharged = 0;

  get spent() {
    return this.chargedToDead + sum(this.owners.map((owner) => owner.spent));
  }

  get held() {
    return sum(this.owners.flatMap((owner) => owner.holds));
  }

  async restate() {
    for (const owner of this.owners) await owner.sync();
  }
}

type Move = (world: World, owner: Owner, ask: Ask) => unknown;
const verdicts = new Set<string>();

const MOVES: Record<string, Move> = {
  async ask(world, owner, ask) {
    const verdict = (await owner.sync(ask))![0]!;
    verdicts.add(verdict.kind);
    if (verdict.kind === 'held') owner.holds.push(verdict.nanos);
    if (verdict.kind === 'spent') expect(world.spent + ask.least).toBeGreaterThan(LIMIT);
  },
  loseReply: (_, owner, ask) => owner.sync(ask),
  settle: (_, owner, ask) => owner.settle(ask.least),
  restate: (_, owner) => owner.sync(),
  callAgain: (_, owner, ask) => owner.calls[ask.most % owner.calls.length]?.(),
  async die(world, owner) {
    const charge = () => owner.ledger.chargeLapsed((id) => id !== owner.id);
    const lapses = await charge();
    expect(await charge()).toEqual([]);
    lapses.forEach(journal);
    const charged = lapses[0]?.parts[METER.name] ?? owner.spent;
    const excess = charged - owner.spent - sum(owner.holds);
    expect(excess).toBeGreaterThanOrEqual(0);
    world.chargedToDead += charged;
    world.overcharged += excess;
    world.owners[world.owners.indexOf(owner)] = await joined();
  },
  async loseRedis(world, owner, ask) {
    await wipe();
    expect(await owner.sync(ask)).toBeUndefined();
    await owner.ledger.restore();
    expect((await inRedis())[0]).toBe(world.spent);
    // The test, not the clock, ends the pause.
    await redis.persist(keys.ledgerPause);
    expect((await owner.sync(ask))![0]!.kind).not.toBe('held');
    await world.restate();
    await redis.del(keys.ledgerPause);
  },
};

const step = fc.record({
  move: fc.constantFrom(...Object.keys(MOVES), 'ask', 'ask', 'settle'),
  who: fc.nat(OWNERS - 1),
  least: fc.integer({ min: 1, max: 100 }),
  more: fc.nat(400),
});

it('no order of calls, repeats, deaths and losses overspends, loses spend or leaks a hold', async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 50 }), async (steps) => {
    await wipe();
    rmSync(journalDir(dataDir), { recursive: true, force: true });
    mkdirSync(journalDir(dataDir));
    const world = new World();
    while (world.owners.length < OWNERS) world.owners.push(await joined());

    for (const { move, who, least, more } of steps) {
      await MOVES[move]!(world, world.owners[who]!, { meters: [METER], least, most: least + more });
      expect(world.spent - world.overcharged + world.held).toBeLessThanOrEqual(LIMIT);
    }
    await world.restate();
    expect(await inRedis()).toEqual([world.spent, world.held]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60, endOnFailure: true });
  expect(verdicts).toEqual(new Set(['held', 'wait', 'spent']));
});

describe('the turn on a meter', () => {
  const asking = (nanos: number, since?: number): Ask => ({ meters: [METER], least: nanos, most: nanos, since });
  const verdict = async (owner: Owner, ask: Ask) => (await owner.sync(ask))![0]!.kind;
  let holder: Owner;
  let first: Owner;
  let second: Owner;

  beforeEach(async () => {
    await wipe();
    rmSync(journalDir(dataDir), { recursive: true, force: true });
    [holder, first, second] = [await joined(), await joined(), await joined()];
    await redis.del(keys.ledgerPause);
    holder.holds.push(100);
    await holder.sync();
  });

  it('goes to the oldest ask, whoever calls first', async () => {
    expect([await verdict(second, asking(LIMIT, 2)), await verdict(first, asking(LIMIT, 1))]).toEqual(['wait', 'wait']);
    holder.holds.pop();
    expect([await verdict(holder, asking(1, 3)), await verdict(holder, asking(1))]).toEqual(['wait', 'wait']);
    expect([await verdict(second, asking(LIMIT, 2)), await verdict(first, asking(LIMIT, 1))]).toEqual(['wait', 'held']);
  });

  it.each([
    ['no longer asks', () => first.sync()],
    ['falls silent', () => redis.hset(keys.meter(METER.name), 'turnEnds', 1)],
  ])('ends when its owner %s', async (_, end) => {
    await first.sync(asking(LIMIT, 1));
    await end();
    expect(await verdict(second, asking(1, 2))).toBe('held');
  });

  it('is not taken by an ask that must outwait a batch', async () => {
    await second.sync({ ...asking(400), share: 0.5 });
    expect([await verdict(first, asking(700, 1)), await verdict(holder, asking(1, 2))]).toEqual(['wait', 'held']);
  });
});
