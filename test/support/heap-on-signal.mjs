// Loaded into a process under test, with --expose-gc, to say what it retains apart from garbage.
process.on('SIGUSR2', () => {
  globalThis.gc();
  // The second collection counts off the buffers that the first one freed.
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  console.log(`retains ${heapUsed + arrayBuffers} bytes`);
});
