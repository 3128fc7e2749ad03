import type { VNode } from 'preact';
import type { DecisionPage } from '../../../../libs/accounts/search.ts';
import { withQuery } from '../lib/api.ts';
import { link } from '../lib/place.ts';
import { useGet } from '../lib/use-get.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';

const SHOWN = 10;
const AGAIN_MS = 5000;

export function BatchErrors({ id, since }: { id: string; since: string }): VNode {
  const filters = { batch: id, errors: true };
  const page = useGet<DecisionPage>(withQuery('/decisions', { ...filters, since, limit: SHOWN }), AGAIN_MS);
  return (
    <Card title="Latest errors" aside={<a href={link('decisions', filters)}>All errors</a>}>
      <Loaded from={page}>
        {({ decisions }) => (
          <Table
            rows={decisions}
            columns={[
              { title: 'Status', cell: ({ status }) => <Badge tone="bad">{status}</Badge> },
              { title: 'Error', kind: 'text', cell: ({ error }) => error },
            ]}
            empty={
              <Empty title="None is in the recent decisions">The batch's own results name every failed line.</Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
