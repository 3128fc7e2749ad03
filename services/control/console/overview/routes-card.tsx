import type { VNode } from 'preact';
import type { Usage, UsageRow } from '../../../../libs/accounts/usage.ts';
import { withQuery } from '../lib/api.ts';
import { count, usd } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { Bar } from '../ui/bar.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { isLocal, RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';

const SHOWN = 6;

export function RoutesCard(): VNode {
  const from = new Date().toISOString().slice(0, 10);
  const { data } = useGet<Usage>(withQuery('/usage', { by: 'model', from }), LIVE_MS);
  const rows = (data?.rows ?? []).filter(({ model }) => model).sort((a, b) => b.requests - a.requests);
  const share = ({ model, requests }: UsageRow): VNode => (
    <span class="gauge">
      {count(requests)}
      <Bar parts={{ [isLocal(model ?? '') ? 'good' : 'paid']: requests / (data?.total.requests ?? 1) }} />
    </span>
  );
  return (
    <Card title="Routes today" aside={rows.length > SHOWN && `The busiest ${SHOWN} of ${rows.length}`}>
      <Table
        rows={rows.slice(0, SHOWN)}
        columns={[
          { title: 'Route', cell: ({ model }) => <RouteName route={model} /> },
          { title: 'Requests', cell: share },
          { title: 'Failed', kind: 'number minor', cell: ({ errors }) => count(errors) },
          { title: 'Cost', kind: 'number', cell: ({ cost_usd }) => usd(cost_usd) },
        ]}
        empty={
          data && (
            <Empty title="No request today">
              See where one would go in the <a href={link('playground')}>playground</a>.
            </Empty>
          )
        }
      />
    </Card>
  );
}
