/** Collects the items of one turn of the event loop and hands them over together, with no timer. */
export function coalesce<T>(flush: (items: T[]) => void, defer: Defer = setImmediate): (item: T) => void {
  let items: T[] = [];
  return (item) => {
    if (items.push(item) > 1) return;
    defer(() => {
      const turn = items;
      items = [];
      flush(turn);
    });
  };
}

/** `setImmediate` waits until all sockets are read, and `process.nextTick` only for the work in hand. */
export type Defer = (run: () => void) => unknown;
