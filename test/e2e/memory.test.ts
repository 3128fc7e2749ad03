import { expect, test } from 'vitest';
import { HEAP_ENV, retainedBytes, sendAgentTurns } from '../support/agent-traffic.ts';
import { useGateway } from '../support/use-gateway.ts';

const TURNS = 500;
/** A fifth of a request. Compiled code and the bounded caches, which are still filling, take less. */
const BYTES_PER_TURN = 4000;

const scene = useGateway({ env: HEAP_ENV, clients: { app: { budget: { daily_usd: 1000 } } } });

test('agent traffic that never repeats leaves no request in the heap', { timeout: 120_000 }, async () => {
  const { gateway } = scene;
  await sendAgentTurns(gateway, 0, TURNS);
  const before = await retainedBytes(gateway.processes[0]!);
  await sendAgentTurns(gateway, TURNS, 2 * TURNS);
  expect(((await retainedBytes(gateway.processes[0]!)) - before) / TURNS).toBeLessThan(BYTES_PER_TURN);
});
