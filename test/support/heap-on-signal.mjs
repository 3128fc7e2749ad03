// Loaded into a process under test, with --expose-gc, to say what it retains apart from garbage.
import { text } from 'node:stream/consumers';
import { getHeapSnapshot } from 'node:v8';

function usage() {
  globalThis.gc();
  // The second collection counts off the buffers that the first one freed.
  globalThis.gc();
  return process.memoryUsage();
}

process.on('SIGUSR2', () => {
  const { heapUsed, arrayBuffers } = usage();
  console.log(`retains ${heapUsed + arrayBuffers} bytes, ${arrayBuffers} of them in buffers`);
});

process.on('SIGHUP', async () => {
  const turns = new Set((await text(getHeapSnapshot())).match(/(?<=Line of |Sum up the file )\d+/g));
  console.log(`retains text of ${turns.size} turns`);
});
