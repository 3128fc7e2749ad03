import { expect } from 'vitest';
import { until } from '../support/until.ts';
import type { Call } from '../upstreams/core/call.ts';
import { answerTo, CALL_DOLLARS, labelIn, labelOf, PASSWORD, PROMPT_WORD, promptIn, promptOf } from './questions.ts';
import type { Rig } from './rig.ts';
import type { Traffic } from './traffic.ts';

const GAUGES = [
  'live_requests',
  'held_usd',
  'hold_waiting_requests',
  'lane_waiting_requests',
  'slots_busy',
  'node_slots_busy',
  'batches',
  'batch_lines_left',
];
/** Attempts that end so have reached no upstream. */
const UNSENT = ['unsent', 'spent', 'absent', 'busy'];

export interface Evidence {
  rig: Rig;
  traffic: Traffic;
  /** In dollars, by client. */
  budgets: Record<string, number>;
  /** The ingresses that were killed, with their callers' connections and the last moment of their logs. */
  killed: string[];
}

const none = (what: string, found: unknown[]): void => expect.soft(found.slice(0, 3), what).toEqual([]);
const isOf = (call: Call, client: string): boolean => labelIn(call).startsWith(`<${client} `);
const callsOf = ({ rig, traffic }: Evidence): Call[] =>
  rig.upstreams.flatMap(({ calls }) => calls).filter((call) => traffic.questions.has(labelIn(call)));

/** Waits for a state that the fleet reaches by itself, and fails with the last one that was seen. */
async function comesTo(what: string, look: () => Promise<unknown[]>): Promise<void> {
  await until(what, async () => (await look()).length === 0).catch(async () => none(what, await look()));
}

export async function checkPrivate({ rig: { gateway, provider }, traffic }: Evidence): Promise<void> {
  const hinted = new Set(traffic.exchanges.filter(({ hint }) => hint).map(labelOf));
  const leaked = provider.calls.filter(
    (call) => call.raw.includes(PASSWORD) || isOf(call, traffic.clients.home) || hinted.has(labelIn(call)),
  );
  none('private requests at the provider', leaked.map(labelIn));
  const told = [
    ...gateway.processes.flatMap(({ lines }) => lines),
    ...(await Promise.all(gateway.processes.filter(({ running }) => running).map((each) => each.metrics()))),
    JSON.stringify([await gateway.decisions(), traffic.exchanges.map(({ error }) => error)]),
  ];
  none(
    'prompts in logs, metrics or errors',
    told.filter((text) => text.includes(PROMPT_WORD)),
  );
}

/** Spends what is left of each budget, as fast as the fleet allows, and compares with the provider's own bill. */
export async function checkWithinBudget({ rig: { gateway, provider }, traffic, budgets }: Evidence): Promise<void> {
  const billed = (client: string): number =>
    provider.calls.reduce((sum, call) => sum + (isOf(call, client) ? call.dollars : 0), 0);
  const { ample, tight } = traffic.clients;
  for (const client of [ample, tight]) {
    const caller = async (): Promise<void> => {
      while ((await traffic.ask({ client, model: 'acme/big' })).whole);
    };
    await Promise.all(Array.from({ length: 24 }, caller));
    expect.soft(billed(client), `the bill of ${client}`).toBeLessThanOrEqual(budgets[client]!);
  }
  await comesTo('no spend is missing from usage.json, and no budget is left unused', async () => {
    const accounts = Object.keys(budgets).map(async (client) => {
      const least = [ample, tight].includes(client) ? budgets[client]! - 1.1 * CALL_DOLLARS : 0;
      return { client, least, billed: billed(client), recorded: await gateway.spent(client) };
    });
    return (await Promise.all(accounts)).filter(
      ({ recorded, billed, least }) => recorded + 1e-6 < Math.max(billed, least),
    );
  });
}

/** Returns how many lines ended in an error. */
export async function checkNothingLost({ traffic, killed }: Evidence): Promise<number> {
  none(
    'live requests with neither an answer nor a clear error',
    traffic.exchanges.filter(({ broken, error, ingress }) =>
      broken ? !killed.includes(ingress!) : error && (!error.message || error.code === 'internal_error'),
    ),
  );
  let failed = 0;
  for (const batch of traffic.batches) {
    const { ids, output, errors } = await batch.ended(60_000);
    expect.soft(ids, 'one result for each line').toEqual(batch.questions.map(labelOf).sort());
    none(
      "lines with another line's answer",
      output.filter(({ custom_id, response }) => response.body.choices[0].message.content !== answerTo(custom_id)),
    );
    failed += errors.length;
  }
  return failed;
}

export function checkFaithful(evidence: Evidence): void {
  const { exchanges, questions } = evidence.traffic;
  none(
    'prompts that changed on the way',
    callsOf(evidence).filter((call) => promptIn(call) !== promptOf(questions.get(labelIn(call))!)),
  );
  none(
    'answers that changed on the way',
    exchanges.filter((exchange) => {
      const said = answerTo(labelOf(exchange));
      return exchange.whole ? exchange.text !== said : !said.startsWith(exchange.text);
    }),
  );
}

/** Every request has its decision, which accounts for every call that an upstream saw. */
export async function checkExplained(evidence: Evidence): Promise<void> {
  const { rig, traffic, killed } = evidence;
  const calls = new Map<string, number>();
  for (const label of callsOf(evidence).map(labelIn)) calls.set(label, (calls.get(label) ?? 0) + 1);
  await comesTo('each decision is on record', async () => {
    const decisions = new Map((await rig.gateway.decisions()).map((decision) => [decision.id, decision]));
    const cases = traffic.exchanges.flatMap((exchange) =>
      exchange.id ? [{ exchange, decision: decisions.get(exchange.id), calls: calls.get(labelOf(exchange)) ?? 0 }] : [],
    );
    return cases.filter(({ exchange, decision, calls }) => {
      if (!decision) return !killed.includes(exchange.ingress!);
      const sent = decision.attempts?.filter(({ result }) => !UNSENT.includes(result)).length ?? 0;
      const explained = exchange.whole
        ? (exchange.route ?? decision.route)?.startsWith(decision.route!)
        : decision.error;
      return !explained || calls > sent;
    });
  });
}

export async function checkAtRest({ rig }: Evidence): Promise<void> {
  const { gateway, redis } = rig;
  await comesTo('holds, slots and gauges are at zero', async () => {
    const gauges = GAUGES.map(async (name) => [name, await gateway.metric(name)]);
    const holds = (await redis.keys('*:meter:*')).map(async (key) => [key, Number(await redis.hget(key, 'held'))]);
    const calls = rig.upstreams.map(({ url, inFlight }) => [url, inFlight]);
    return [...(await Promise.all([...gauges, ...holds])), ...calls].filter(([, value]) => value !== 0);
  });
}
