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
