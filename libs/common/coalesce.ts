/** Collects the items of one turn of the event loop and hands them over together, with no timer. */
export function coalesce<T>(flush: (items: T[]) => void): (item: T) => void {
  let items: T[] = [];
  return (item) => {
    if (items.push(item) > 1) return;
    setImmediate(() => {
      const turn = items;
      items = [];
      flush(turn);
    });
  };
}

let turnEnd: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all its sockets. Those who wait for it go on in step, each running one stage
 * before any runs the next, so the processor's caches hold the code of one stage and not of a whole request.
 */
export function inStep(): Promise<void> {
  turnEnd ??= new Promise((resolve) => {
    setImmediate(() => {
      turnEnd = undefined;
      resolve();
    });
  });
  return turnEnd;
}
