import { setTimeout as sleep } from 'node:timers/promises';
import { ROLES } from '../../../libs/fleet/advert.ts';
import { chatLine, chatLines, idsOf, submit } from '../../support/batches.ts';
import { PROVIDER_KEY } from '../../support/config-folder.ts';
import type { Gateway } from '../../support/gateway.ts';
import { seeded } from '../../support/seeded.ts';
import { until } from '../../support/until.ts';
import { startProvider } from '../../upstreams/provider.ts';
import { withGateway } from '../scheduling/load.ts';
import { redisPid } from './watch.ts';

const LINES = 20_000;
const BUDGET_USD = 1;
const PATIENCE_MS = 600_000;
/** The last kill comes before this part of the lines is sent. */
const KILLS_END = 0.9;
const PROFILES = {
  profiles: {
    auto: {
      local_model: '*',
      rules: [
        { name: 'hard', when: { difficulty: ['hard'] }, route: 'acme/big' },
        { name: 'the rest', route: 'acme/big' },
      ],
    },
  },
};

/** Resolves once it runs again, to when it was started. Redis is started by its supervisor. */
async function killAndRestart(gateway: Gateway, redisUrl: string, victim: string): Promise<number> {
  if (victim === 'redis') {
    process.kill(await redisPid(redisUrl), 'SIGKILL');
    return performance.now();
  }
  const running = gateway.withRole(victim)[0]!;
  await running.stop('SIGKILL');
  const startedAt = performance.now();
  await gateway.restart(running);
  return startedAt;
}

/** The longest time without a call since `from`. Work goes on while some roles are down, so a slow start is not one. */
function longestSilenceMs(callTimes: Iterable<number>, from: number): number {
  const times = [from, ...[...callTimes].filter((time) => time > from).sort((a, b) => a - b)];
  return times.reduce((longest, time, n) => Math.max(longest, time - (times[n - 1] ?? from)), 0);
}

/**
 * One process a role. Each, and Redis, is killed once, in a random order and at a random line. Meanwhile a second
 * client's batch asks for twice its budget, slowly enough to be paying through the kills.
 */
export async function crashes(redisUrl: string, seed: number) {
  const random = seeded(seed);
  const sentAt = new Map<string, number>();
  const lostAt: number[] = [];
  let restarting = false;
  const acme = await startProvider({ key: PROVIDER_KEY, record: false });
  acme.script = ({ json, arrivedAtMs }) => {
    const question = json.messages[0].content;
    if (sentAt.has(question)) lostAt.push(sentAt.get(question)!);
    sentAt.set(question, arrivedAtMs);
    // Most roles' absence stops nothing, so a slow start would use up the lines.
    return { tokens: 1, delayMs: restarting ? 1000 : 100 };
  };
  const dear = await startProvider({ key: PROVIDER_KEY, record: false, script: { tokens: 100, delayMs: 500 } });
  const fleet = {
    redisUrl,
    layout: 'split' as const,
    profiles: PROFILES,
    providers: { acme: { upstream: acme }, dear: { upstream: dear, concurrency: 16 } },
    clients: { app: { budget: { daily_usd: 100 } }, poor: { budget: { daily_usd: BUDGET_USD } } },
  };

  return withGateway(fleet, async (gateway) => {
    const lines = Array.from({ length: LINES }, (_, n) => chatLine(n, n % 10 ? 'acme/big' : 'auto'));
    const job = await submit(gateway, lines);
    const poor = await submit(gateway, chatLines(2000, 'dear/big'), { client: 'poor' });
    const victims = [...ROLES, 'redis'].map((name) => ({ name, place: random() })).sort((a, b) => a.place - b.place);
    const kills: { name: string; at: number; startSeconds: number; stillSeconds: number; repeated: number }[] = [];
    for (const [nth, { name }] of victims.entries()) {
      const due = ((nth + random()) / victims.length) * LINES * KILLS_END;
      await until('its turn', () => sentAt.size >= due, PATIENCE_MS);
      if (sentAt.size === LINES) throw new Error(`the batch was sent before ${name} could be killed`);
      const at = performance.now();
      restarting = true;
      const startedAt = await killAndRestart(gateway, redisUrl, name);
      restarting = false;
      const startSeconds = (performance.now() - startedAt) / 1000;
      await sleep(300);
      const before = sentAt.size;
      await until('new lines are sent', () => sentAt.size > before || before === LINES, PATIENCE_MS);
      kills.push({ name, at, startSeconds, stillSeconds: longestSilenceMs(sentAt.values(), at) / 1000, repeated: 0 });
    }
    const { ids, output } = await job.ended(PATIENCE_MS);
    await poor.reaches('has spent its budget', ({ paused }) => paused?.code === 'budget_exceeded', PATIENCE_MS);

    for (const time of lostAt) kills.toSorted((a, b) => Math.abs(a.at - time) - Math.abs(b.at - time))[0]!.repeated++;
    const exactlyOnce = ids.join() === idsOf(lines).join();
    const bounded = kills.every(({ stillSeconds, repeated }) => stillSeconds <= 10 && repeated <= 500);
    const ofBudget = dear.bill.dollars / BUDGET_USD;
    const met = exactlyOnce && output.length === LINES && bounded && ofBudget <= 1;
    return { exactlyOnce, answered: output.length, kills: kills.map(({ at: _, ...kill }) => kill), ofBudget, met };
  }).finally(() => Promise.all([acme.close(), dear.close()]));
}
