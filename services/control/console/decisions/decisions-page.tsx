import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { go, link, type Params, usePlace } from '../lib/place.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { DecisionDetails } from './decision-details.tsx';
import { DecisionList } from './decision-list.tsx';
import { Filters } from './filters.tsx';

export function DecisionsPage(): VNode {
  const { id, ...filters } = usePlace().params;
  const [round, setRound] = useState(0);
  const address = link('decisions', filters);
  const search = (next: Params): void => {
    go('decisions', next);
    if (location.hash === address) setRound(round + 1);
  };
  return (
    <Page title="Decisions" about="Where each request went, and why. The log holds no prompt and no answer.">
      <Filters filters={filters} onSearch={search} />
      <DecisionList key={`${round}${address}`} filters={filters} />
      {id && (
        <Dialog title="Decision" onClose={() => go('decisions', filters)}>
          <DecisionDetails id={id} />
        </Dialog>
      )}
    </Page>
  );
}
