import { expect, test } from 'vitest';
import { HEAP_ENV, retainedBufferBytes, retainedTurns, sendAgentTurns } from '../support/agent-traffic.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';

const TURNS = 500;

const scene = useGateway({ env: HEAP_ENV, clients: { app: { budget: { daily_usd: 1000 } } } });

test('agent traffic that never repeats leaves no request in the heap', { timeout: 120_000 }, async () => {
  const { gateway, provider } = scene;
  const process = gateway.processes[0]!;
  await sendAgentTurns(gateway, 0, TURNS);
  const before = await retainedBufferBytes(process);
  await sendAgentTurns(gateway, TURNS, 2 * TURNS);
  // A body has 20 KB. The heap's size is no measure here, as the bounded caches are still filling: the soak checks it.
  expect(((await retainedBufferBytes(process)) - before) / TURNS).toBeLessThan(200);

  // One turn is kept in flight, to show that the search finds it. V8 may keep the last text that a pattern read.
  provider.script = { hold: 'headers' };
  const last = sendAgentTurns(gateway, 2 * TURNS, 2 * TURNS + 1);
  await until('the last turn is at the provider', () => provider.inFlight === 1);
  expect(await retainedTurns(process)).toBeOneOf([1, 2]);
  provider.release();
  await last;
});
