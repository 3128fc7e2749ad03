import { useEffect, useState } from 'preact/hooks';
import { type Answer, request } from './api.ts';

export const LIVE_MS = 2000;

export interface Resource<T> extends Partial<Answer<T>> {
  /** Of the last try. The data of an earlier one stays. */
  error?: string;
  reload(): void;
}

/** Reads a route, and with `everyMs` keeps reading it while the tab is in view. */
export function useGet<T>(to: string, everyMs?: number): Resource<T> {
  const [found, setFound] = useState<Omit<Resource<T>, 'reload'> & { to?: string }>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let timer: number | undefined;
    const read = async (): Promise<void> => {
      const news = await request<T>('GET', to, undefined, { signal }).then(
        (answer) => ({ ...answer, error: undefined }),
        ({ message }: Error) => ({ error: message }),
      );
      if (signal.aborted) return;
      setFound((last) => ({ ...(last.to === to && last), ...news, to }));
      // A hidden tab gets no animation frame.
      if (everyMs) timer = window.setTimeout(() => requestAnimationFrame(read), everyMs);
    };
    read();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [to, everyMs, round]);

  return { ...(found.to === to && found), reload: () => setRound((last) => last + 1) };
}
