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

/** Like `inStep`, for at most `size` callers a turn. A larger step fits no cache, and makes each of them dearer. */
export function inStepsOf(size: number): () => Promise<void> {
  let last = Promise.resolve();
  let members = size;
  let steps = 0;
  return () => {
    if (members++ < size) return last;
    members = 1;
    const own = ++steps;
    last = last.then(inStep).then(() => {
      if (steps === own) members = size;
    });
    return last;
  };
}
