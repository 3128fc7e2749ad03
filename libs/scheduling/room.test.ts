import { expect, test } from 'vitest';
import { Room } from './room.ts';

const MIB = 2 ** 20;

function fill(room: Room, client: string): number {
  let count = 0;
  for (; room.admits(client); count++) room.take(client, MIB);
  return count;
}

test('each client that floods takes half of what is left, and gets in again once its requests end', () => {
  const room = new Room(64 * MIB);
  expect(['a', 'b', 'c'].map((client) => fill(room, client))).toEqual([32, 16, 8]);
  for (let left = 32; left > 0; left--) room.give('a', MIB);
  expect(fill(room, 'a')).toBe(20);
});
