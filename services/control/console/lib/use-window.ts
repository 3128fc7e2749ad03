import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that is read again at each such event of the window. */
export function useWindow<T>(event: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useLayoutEffect(() => {
    const update = (): void => setValue(read());
    addEventListener(event, update);
    return () => removeEventListener(event, update);
  }, [event, read]);
  return value;
}
