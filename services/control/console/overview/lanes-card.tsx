import type { VNode } from 'preact';
import type { Status } from '../../routes/status.ts';
import { count, duration, NONE } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { isLocal } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';

export function LanesCard({ lanes }: { lanes: Status['lanes'] }): VNode {
  return (
    <Card title="Lanes" aside="One queue for each model or provider">
      <Table
        rows={lanes}
        columns={[
          { title: 'Lane', cell: ({ name }) => <span class={`route ${isLocal(name) ? 'good' : 'paid'}`}>{name}</span> },
          { title: 'Running', kind: 'number', cell: ({ running }) => count(running) },
          { title: 'Slots', kind: 'number minor', cell: ({ slots }) => count(slots) },
          { title: 'Waiting', kind: 'number', cell: ({ waiting }) => count(waiting) },
          { title: 'Oldest', kind: 'number', cell: (lane) => (lane.waiting > 0 ? duration(lane.oldest_ms) : NONE) },
        ]}
        empty={
          <Empty title="Nothing can answer yet">
            Connect a node, or <a href={link('providers')}>add a provider</a>.
          </Empty>
        }
      />
    </Card>
  );
}
