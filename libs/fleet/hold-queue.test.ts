import { expect, it, vi } from 'vitest';
import { HoldQueue } from './hold-queue.ts';

function queueOf(...accounts: string[]) {
  const queue = new HoldQueue();
  const waiters = accounts.map(waiterOn);
  for (const waiter of waiters) queue.add(waiter);
  return { queue, waiters };
}

const waiterOn = (name: string) => ({
  ask: { meters: [{ name }], least: 1, most: 1 },
  blocked: vi.fn(),
  decided: vi.fn(),
  failed: vi.fn(),
});

it('asks for the head of a blocked line only, and for the other accounts as before', () => {
  const { queue, waiters } = queueOf(...Array(100).fill('poor'), 'rich');
  expect(queue.next()).toEqual(waiters);
  queue.block([waiters[0]!]);
  expect(queue.next()).toEqual([...waiters.slice(0, 8), waiters[100]]);
  expect(queue.flowing).toBe(true);
  queue.remove(waiters[100]!);
  expect(queue.flowing).toBe(false);
});

it('tells each waiter of a blocked line once, also one that comes later', () => {
  const { queue, waiters } = queueOf('poor', 'poor', 'rich');
  const late = waiterOn('poor');
  queue.block([waiters[0]!]);
  queue.block([waiters[0]!]);
  queue.add(late);
  expect([...waiters, late].map(({ blocked }) => blocked.mock.calls.length)).toEqual([1, 1, 0, 1]);
});

it('gives a waiter one ending: it leaves or it fails', () => {
  const { queue, waiters } = queueOf('a', 'b');
  expect([queue.remove(waiters[0]!), queue.remove(waiters[0]!)]).toEqual([true, false]);
  queue.failAll(new Error('no Redis'));
  expect(waiters.map(({ failed }) => failed.mock.calls.length)).toEqual([0, 1]);
  expect([queue.remove(waiters[1]!), queue.size, queue.next()]).toEqual([false, 0, []]);
});
