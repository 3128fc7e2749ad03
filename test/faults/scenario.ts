import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { seeded } from '../support/seeded.ts';
import type { TurnoutProcess } from '../support/turnout-process.ts';
import { until } from '../support/until.ts';
import * as promises from './promises.ts';
import { answering, CALL_DOLLARS } from './questions.ts';
import { Rig } from './rig.ts';
import { type Exchange, Traffic } from './traffic.ts';

export const SEED = Number(process.env.SEED ?? 1);
/** Longer than a lease, so that the fleet counts a silent process as dead. */
export const FAULT_MS = 7000;
const RECOVERY_MS = 10_000;
/** A request that takes longer than this was held up. Service is back after as long without one. */
const HELD_UP_MS = 3000;

export interface Stagehand {
  rig: Rig;
  random(): number;
  /** One of a role's processes: the one that has the batch, or else by the seed. */
  pick(role: string): Promise<TurnoutProcess>;
  kill(process: TurnoutProcess): Promise<unknown>;
}

export interface Tolerance {
  /** Whether a live request may end in an error, or a batch be refused. */
  errors?: boolean;
  failedLines?: boolean;
}

const hasFailed = ({ whole, error, endedAt }: Exchange): boolean =>
  endedAt !== undefined && !whole && error?.code !== 'budget_exceeded';

/** Of the requests that failed or were held up, the one that ended last. One that still runs ends now. */
function lastTrouble(exchanges: readonly Exchange[]): Exchange | undefined {
  const now = Date.now();
  const troubled = exchanges.filter((each) => hasFailed(each) || (each.endedAt ?? now) - each.startedAt > HELD_UP_MS);
  return troubled.map((each) => ({ endedAt: now, ...each })).sort((a, b) => b.endedAt - a.endedAt)[0];
}

async function play(rig: Rig, round: number, fault: (hand: Stagehand) => Promise<unknown>, allowed: Tolerance) {
  const { gateway } = rig;
  const clients = { ample: `ample${round}`, tight: `tight${round}`, home: `home${round}`, bulk: `bulk${round}` };
  const calls = { [clients.ample]: 450, [clients.tight]: 12, [clients.bulk]: 10_000 };
  const budgets = Object.fromEntries(Object.entries(calls).map(([name, count]) => [name, count * CALL_DOLLARS]));
  const paying = Object.entries(budgets).map(([name, daily_usd]) => [
    name,
    { budget: { daily_usd }, provider_batch: false },
  ]);
  await gateway.configure({ clients: { ...Object.fromEntries(paying), [clients.home]: { policy: 'local-only' } } });
  for (const upstream of rig.upstreams) upstream.script = answering;

  const random = seeded(SEED);
  const traffic = new Traffic(gateway, clients, seeded(SEED + 1));
  const evidence: promises.Evidence = { rig, traffic, budgets, killed: [] };
  const pick: Stagehand['pick'] = async (role) => {
    const processes = gateway.withRole(role);
    if (role !== 'batcher') return processes[Math.floor(random() * processes.length)]!;
    return until('a batcher has lines left', async () => {
      const pages = await Promise.all(processes.map((process) => process.metrics()));
      return processes[pages.findIndex((page) => /^turnout_batch_lines_left [1-9]\d/m.test(page))];
    });
  };
  const kill: Stagehand['kill'] = (process) => {
    evidence.killed.push(process.url);
    return process.stop('SIGKILL');
  };

  let recoveryMs: number;
  try {
    await delay(1500 + random() * 1000);
    await fault({ rig, random, pick, kill });
    const endedAt = Date.now();
    const troubleEndedAt = (): number => Math.max(endedAt, lastTrouble(traffic.exchanges)?.endedAt ?? 0);
    await until('service is back', () => Date.now() - troubleEndedAt() > HELD_UP_MS * 1.5, 30_000).catch(
      () => undefined,
    );
    recoveryMs = troubleEndedAt() - endedAt;
  } finally {
    await traffic.stop();
  }
  const last = lastTrouble(traffic.exchanges);
  const asked = traffic.exchanges.length;
  const failed = traffic.exchanges.filter(hasFailed);
  const failedLines = await promises.checkNothingLost(evidence);
  const lines = traffic.batches.flatMap(({ questions }) => questions).length;
  const causes = [...new Set([...failed.map(({ error, broken }) => error?.code ?? broken), ...traffic.batchRefusals])];
  console.log(
    `back after ${(recoveryMs / 1000).toFixed(1)} s; ${failed.length} of ${asked} requests and ` +
      `${failedLines} of ${lines} lines failed ${causes.join(', ')}`,
  );

  rig.provider.script = (call) => ({ ...answering(call), tokenMs: 0 });
  await promises.checkWithinBudget(evidence);
  await promises.checkPrivate(evidence);
  promises.checkFaithful(evidence);
  await promises.checkExplained(evidence);
  await promises.checkAtRest(evidence);
  const straggler = JSON.stringify(
    (await gateway.decisions()).filter(({ id, status }) => id === last?.id || status === 499).slice(-2),
  );
  expect.soft(recoveryMs, `milliseconds until service was back, with ${straggler}`).toBeLessThan(RECOVERY_MS);
  if (!allowed.errors) expect.soft([...failed.slice(0, 3), ...traffic.batchRefusals], 'failed requests').toEqual([]);
  if (!allowed.failedLines) expect.soft(failedLines, 'failed lines').toBe(0);
}

/** Returns a way to declare this file's scenarios, which share one fleet. A fault has ended when its function returns. */
export function useScenarios() {
  const rig = new Rig();
  let rounds = 0;
  beforeAll(() => rig.start());
  afterAll(() => rig.stop());
  return (name: string, fault: (hand: Stagehand) => Promise<unknown>, allowed: Tolerance = {}): void =>
    test(name, () => play(rig, ++rounds, fault, allowed));
}
