type Column = Uint8Array | Uint32Array | Float64Array | BigUint64Array;

/**
 * The column, or a longer copy if it has no place `at`. A plain array of a million numbers takes 8 MB of the heap, and
 * leaves twice that behind as it grows.
 */
export function withRoom<T extends Column>(column: T, at: number): T {
  if (at < column.length) return column;
  const longer = new (column.constructor as new (length: number) => T)(Math.max(16, at * 2));
  longer.set(column as never);
  return longer;
}
