import type { WorkerApi } from './off-thread-worker.ts';
import { packagePath } from './package-path.ts';
import { Thread } from './thread.ts';

/** Parsing this much YAML takes about 20 ms, and starting a thread takes longer. */
const SMALL_BYTES = 64 * 1024;

/**
 * Calls a function whose work grows with `inputBytes`, in a thread of its own if it would hold up requests. `module` is
 * the path in the package, without an extension, of the file that exports it. Only plain data goes in and out.
 */
export async function offThread<Args extends unknown[], Result>(
  inputBytes: number,
  module: string,
  work: (...args: Args) => Result,
  ...args: Args
): Promise<Awaited<Result>> {
  if (inputBytes < SMALL_BYTES) return await work(...args);
  const thread = new Thread<WorkerApi>(packagePath('dist/libs/common/off-thread-worker.js'), undefined, () => {});
  const result = thread.call('run', packagePath('dist', `${module}.js`), work.name, args);
  return (await result.finally(() => thread.close())) as Awaited<Result>;
}
