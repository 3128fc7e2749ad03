import type { VNode } from 'preact';
import type { Status } from '../../routes/status.ts';
import { link } from '../lib/place.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Spend } from '../ui/spend.tsx';
import { Table } from '../ui/table.tsx';

const SHOWN = 6;

export function ClientsCard({ clients }: { clients: Status['clients'] }): VNode {
  return (
    <Card title="Spend by client" aside={<a href={link('clients')}>All clients</a>}>
      <Table
        rows={clients.slice(0, SHOWN)}
        columns={[
          { title: 'Client', cell: ({ name }) => <a href={link('decisions', { client: name })}>{name}</a> },
          { title: 'Today', cell: (client) => <Spend spent={client.today_usd} budget={client.daily_usd} /> },
          { title: 'This month', cell: (client) => <Spend spent={client.month_usd} budget={client.monthly_usd} /> },
        ]}
        empty={<Empty title="Nothing is spent">A client shows here once it has a budget or sends a request.</Empty>}
      />
    </Card>
  );
}
