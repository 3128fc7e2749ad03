import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { type Parts, Sender } from './sender.ts';
import { Track } from './track.ts';

const LINES = 20;

test.each([
  [1, LINES],
  [8, 4],
  [64, 1],
])('of sorted lines of %d MiB, %d wait for their answers at once', async (mib, expected) => {
  const [unsorted, home] = [new Track('sort'), new Track('send')];
  for (let line = 0; line < LINES; line++) unsorted.push(line);
  let sent = 0;
  const run = () => new Promise(() => sent++);
  const plan: Parts['yard']['plan'] = async (line, _job, from, goesOn) =>
    from === home || goesOn?.(home) ? ({} as never) : void home.push(line);
  const parts = {
    host: { dispatcher: () => ({ run }) },
    lines: {
      index: { sharedTokens: [] },
      bytesOf: () => mib * 2 ** 20,
      load: async (lines: number[]) => lines.map(() => Buffer.alloc(0)),
      parse: () => ({}),
      job: () => ({}),
    },
    log: { unsynced: 0 },
    yard: { tracks: () => [unsorted, home], slots: () => 256, plan },
    memory: { flyingBytes: 0 },
  };
  new Sender(parts as unknown as Parts, () => {}).go();
  while (unsorted.left > 0 || home.flying > sent) await nextTurn();
  expect([sent, home.left]).toEqual([expected, LINES]);
});
