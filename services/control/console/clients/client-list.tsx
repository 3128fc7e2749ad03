import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ClientView } from '../../routes/clients.ts';
import { count, usd } from '../lib/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { PauseButton } from '../ui/pause-button.tsx';
import { Table } from '../ui/table.tsx';

const SHOWN = 100;

interface Props {
  clients: ClientView[];
  onEdit(client: ClientView): void;
  onChange(): void;
}

const limit = (amount?: number): VNode | string => (amount ? usd(amount) : <span class="muted">no limit</span>);

const named = ({ name, built_in, key_set, paused }: ClientView): VNode => (
  <>
    <b>{name}</b> {built_in && <Badge>built in</Badge>} {!key_set && <Badge>no key</Badge>}{' '}
    {paused && <Badge tone="warn">paused</Badge>}
  </>
);

export function ClientList({ clients, onEdit, onChange }: Props): VNode {
  const [sought, setSought] = useState('');
  const found = clients.filter(({ name }) => name.includes(sought.trim().toLowerCase()));
  const actions = (client: ClientView): VNode => (
    <>
      <PauseButton kind="client" name={client.name} paused={client.paused} onDone={onChange} />
      <button type="button" aria-label={`Edit ${client.name}`} onClick={() => onEdit(client)}>
        Edit
      </button>
    </>
  );
  const search = (
    <input
      type="search"
      aria-label="Find a client"
      placeholder="Find a client"
      onInput={({ currentTarget }) => setSought(currentTarget.value)}
    />
  );
  return (
    <Card title="All clients" aside={search}>
      <Table
        rows={found.slice(0, SHOWN)}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Client', kind: 'text', cell: named },
          {
            title: 'Policy',
            cell: ({ policy }) => <Badge tone={policy === 'hybrid' ? 'paid' : 'good'}>{policy}</Badge>,
          },
          { title: 'Daily budget', kind: 'number minor', cell: ({ budget }) => limit(budget?.daily_usd) },
          { title: 'Monthly budget', kind: 'number minor', cell: ({ budget }) => limit(budget?.monthly_usd) },
          { title: 'Actions', kind: 'actions', cell: actions },
        ]}
        empty={<Empty title="No client has such a name">Try a shorter part of it.</Empty>}
      />
      {found.length > SHOWN && <footer class="muted">Search to reach the other {count(found.length - SHOWN)}.</footer>}
    </Card>
  );
}
