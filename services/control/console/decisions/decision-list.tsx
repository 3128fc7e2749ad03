import type { VNode } from 'preact';
import { plural } from '../lib/format.ts';
import { link, type Params } from '../lib/place.ts';
import { Empty } from '../ui/empty.tsx';
import { Notice } from '../ui/notice.tsx';
import { DecisionTable } from './decision-table.tsx';
import { NoDecisions } from './no-decisions.tsx';
import { useDecisions } from './use-decisions.ts';

/** Holds one search. Give it a new key for another. */
export function DecisionList({ filters }: { filters: Params }): VNode {
  const { decisions, next, searching, error, more } = useDecisions(filters);
  const nothing = Object.values(filters).some(Boolean) ? (
    <Empty title="No decision matches">
      A filter takes a whole name, and decisions are kept for 30 days. <a href={link('decisions')}>Clear the filters</a>
    </Empty>
  ) : (
    <NoDecisions />
  );
  return (
    <section class="card" aria-label="Results">
      <DecisionTable decisions={decisions} filters={filters} empty={searching || error ? undefined : nothing} />
      {(searching || error || decisions.length > 0) && (
        <footer>
          <Notice>{error}</Notice>
          <span class="muted extra" role="status">
            {searching ? 'Searching…' : plural(decisions.length, 'decision')}
          </span>
          {(next || error) && (
            <button type="button" aria-busy={searching} onClick={more}>
              {error ? 'Try again' : 'Show older'}
            </button>
          )}
        </footer>
      )}
    </section>
  );
}
