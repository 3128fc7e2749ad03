import { availableParallelism } from 'node:os';
import type { WorkerApi } from './off-thread-worker.ts';
import { packagePath } from './package-path.ts';
import { Thread } from './thread.ts';

/** Parsing this much YAML takes about 20 ms, and starting a thread takes longer. */
const SMALL_BYTES = 64 * 1024;
/** Two even on one core, so that one long piece of work does not hold up all the rest. */
const MAX_THREADS = Math.max(2, Math.min(4, availableParallelism()));
/** A thread that ends gives back all its memory. */
const IDLE_MS = 30_000;

interface Hand {
  thread: Thread<WorkerApi>;
  calls: number;
  retirement?: NodeJS.Timeout;
}

/** The one that finished last comes first, as it may remember the input of the next call. */
let hands: Hand[] = [];

function strikeOff(hand: Hand): void {
  hands = hands.filter((other) => other !== hand);
}

function leastBusy(): Hand {
  const [best] = hands.toSorted((a, b) => a.calls - b.calls);
  if (best && (best.calls === 0 || hands.length >= MAX_THREADS)) return best;
  const file = packagePath('dist/libs/common/off-thread-worker.js');
  const hand: Hand = { thread: new Thread(file, undefined, () => strikeOff(hand)), calls: 0 };
  hands.push(hand);
  return hand;
}

function rest(hand: Hand): void {
  hands.sort((a, b) => Number(b === hand) - Number(a === hand));
  hand.thread.keepProcessAlive(false);
  hand.retirement = setTimeout(() => {
    strikeOff(hand);
    void hand.thread.close();
  }, IDLE_MS).unref();
}

/**
 * Calls a function whose work grows with `inputBytes`, in another thread if it would hold up requests. `module` is
 * the path in the package, without an extension, of the file that exports it. Only plain data goes in and out.
 */
export async function offThread<Args extends unknown[], Result>(
  inputBytes: number,
  module: string,
  work: (...args: Args) => Result,
  ...args: Args
): Promise<Awaited<Result>> {
  if (inputBytes < SMALL_BYTES) return await work(...args);
  const hand = leastBusy();
  hand.calls++;
  clearTimeout(hand.retirement);
  hand.thread.keepProcessAlive(true);
  try {
    return (await hand.thread.call('run', packagePath('dist', `${module}.js`), work.name, args)) as Awaited<Result>;
  } finally {
    if (--hand.calls === 0) rest(hand);
  }
}
