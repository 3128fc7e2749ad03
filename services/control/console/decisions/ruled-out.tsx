import type { VNode } from 'preact';
import type { Decision } from '../../../../libs/records/decision-log.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';

export function RuledOut({ removed = [] }: Pick<Decision, 'removed'>): VNode | null {
  if (removed.length === 0) return null;
  return (
    <Card title="Ruled out">
      <Table
        rows={removed}
        columns={[
          { title: 'Route', cell: ({ route }) => <RouteName route={route} /> },
          { title: 'Filter', kind: 'minor', cell: ({ filter }) => <Badge tone="warn">{filter}</Badge> },
          { title: 'Why', kind: 'text', cell: ({ reason }) => reason },
        ]}
      />
    </Card>
  );
}
