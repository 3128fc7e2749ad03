import type { VNode } from 'preact';
import type { DecisionPage } from '../../../../libs/accounts/search.ts';
import { DecisionTable } from '../decisions/decision-table.tsx';
import { NoDecisions } from '../decisions/no-decisions.tsx';
import { link } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { Card } from '../ui/card.tsx';

export function LatestCard(): VNode {
  const { data } = useGet<DecisionPage>('/decisions?limit=6', LIVE_MS);
  return (
    <Card title="Latest decisions" aside={<a href={link('decisions')}>All decisions</a>}>
      {data && <DecisionTable decisions={data.decisions} empty={<NoDecisions />} />}
    </Card>
  );
}
