import type { Signal } from './cancellation.ts';
/**
 * A wait that ends with the signal's reason when it aborts. `begin` starts the wait and returns how to give it up.
 */
export function abortable<T>(
  signal: Signal,
  begin: (resolve: (value: T) => void, reject: (error: unknown) => void) => () => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => {
      giveUp();
      reject(signal.reason);
    };
    const ending =
      <V>(end: (value: V) => void) =>
      (value: V): void => {
        signal.removeEventListener('abort', onAbort);
        end(value);
      };
    signal.addEventListener('abort', onAbort);
    const giveUp = begin(ending(resolve), ending(reject));
  });
}

export function sleep(ms: number, signal: Signal): Promise<void> {
  return abortable(signal, (resolve) => {
    const timer = setTimeout(resolve, ms);
    return () => clearTimeout(timer);
  });
}
