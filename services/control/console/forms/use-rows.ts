import { useState } from 'preact/hooks';

export interface Row<T> {
  /** Stays with the row wherever it moves. */
  key: number;
  value: T;
  added: boolean;
  set(value: T): void;
  remove(): void;
  move(by: number): void;
}

type Entry<T> = Pick<Row<T>, 'key' | 'value' | 'added'>;

let lastKey = 0;

/** A list that is edited row by row. */
export function useRows<T>(
  initial: readonly T[],
  onChange: (values: T[]) => void,
): { rows: Row<T>[]; add(value: T, at?: number): void } {
  const entryOf = (value: T, added = false): Entry<T> => ({ key: ++lastKey, value, added });
  const [entries, setEntries] = useState(() => initial.map((value) => entryOf(value)));
  const keep = (next: Entry<T>[]): void => {
    setEntries(next);
    onChange(next.map(({ value }) => value));
  };
  const rows = entries.map(
    (entry, at): Row<T> => ({
      ...entry,
      set: (value) => keep(entries.with(at, { ...entry, value })),
      remove: () => keep(entries.toSpliced(at, 1)),
      move: (by) => keep(entries.toSpliced(at, 1).toSpliced(at + by, 0, entry)),
    }),
  );
  return { rows, add: (value, at = entries.length) => keep(entries.toSpliced(at, 0, entryOf(value, true))) };
}
