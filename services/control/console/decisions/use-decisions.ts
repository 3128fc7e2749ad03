import { useEffect, useState } from 'preact/hooks';
import type { DecisionPage } from '../../../../libs/accounts/search.ts';
import { call, withQuery } from '../lib/api.ts';
import type { Params } from '../lib/place.ts';

const PAGE = 50;

interface Search extends DecisionPage {
  searching: boolean;
  error?: string;
}

/** The server gives up on a page after a second, so this goes on asking until the page is full or the log ends. */
export function useDecisions(filters: Params): Search & { more(): void } {
  const [search, setSearch] = useState<Search>({ decisions: [], searching: true });
  const [wanted, setWanted] = useState(PAGE);
  const { decisions, next: cursor, searching } = search;

  useEffect(() => {
    if (!searching) return;
    const leaving = new AbortController();
    const to = withQuery('/decisions', { ...filters, cursor, limit: wanted - decisions.length });
    call<DecisionPage>('GET', to, undefined, { signal: leaving.signal }).then(
      ({ decisions: older, next }) => {
        const all = [...decisions, ...older];
        setSearch({ decisions: all, next, searching: next !== undefined && all.length < wanted });
      },
      ({ message }: Error) => setSearch({ ...search, searching: false, error: message }),
    );
    return () => leaving.abort();
  }, [search]);

  const more = (): void => {
    setWanted(decisions.length + PAGE);
    setSearch({ ...search, searching: true, error: undefined });
  };
  return { ...search, more };
}
