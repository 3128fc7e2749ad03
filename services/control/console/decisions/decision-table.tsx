import type { VNode } from 'preact';
import type { Decision } from '../../../../libs/records/decision-log.ts';
import { duration, moment, NONE } from '../lib/format.ts';
import { link, type Params } from '../lib/place.ts';
import { Badge } from '../ui/badge.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';
import { costOf, labelsOf } from './words.ts';

interface Props {
  decisions: readonly Decision[];
  /** Stay in force when a decision is opened. */
  filters?: Params;
  empty?: VNode;
}

export function DecisionTable({ decisions, filters, empty }: Props): VNode {
  const opener = ({ id, time }: Decision): VNode => (
    <a class="opener" href={link('decisions', { ...filters, id })}>
      {moment(time)}
    </a>
  );
  return (
    <Table
      rows={decisions}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        { title: 'Time', cell: opener },
        { title: 'Client', kind: 'minor', cell: ({ client }) => client },
        { title: 'Model', kind: 'minor', cell: ({ requested }) => <code>{requested}</code> },
        { title: 'Labels', kind: 'minor', cell: (decision) => labelsOf(decision) ?? NONE },
        { title: 'Rule', kind: 'minor', cell: ({ rule }) => rule ?? NONE },
        { title: 'Route', cell: ({ route }) => <RouteName route={route} /> },
        { title: 'Status', cell: ({ status, error }) => <Badge tone={error ? 'bad' : 'plain'}>{status}</Badge> },
        { title: 'Cost', kind: 'number minor', cell: costOf },
        { title: 'Took', kind: 'number minor', cell: ({ latency_ms }) => duration(latency_ms) },
      ]}
    />
  );
}
