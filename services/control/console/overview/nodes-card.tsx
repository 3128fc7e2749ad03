import type { VNode } from 'preact';
import type { Status } from '../../routes/status.ts';
import { plural } from '../lib/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Bar } from '../ui/bar.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { PauseButton } from '../ui/pause-button.tsx';
import { Table } from '../ui/table.tsx';

type Node = Status['nodes'][number];

const loadedOn = ({ models }: Node): Node['models'] => models.filter(({ loaded }) => loaded);

function named({ name, down, paused }: Node): VNode {
  return (
    <>
      <b>{name}</b> {down && <Badge tone="bad">down</Badge>} {paused && <Badge tone="warn">paused</Badge>}
    </>
  );
}

function loaded(node: Node): VNode {
  const ids = loadedOn(node).map(({ id }) => id);
  return ids.length > 0 ? <code>{ids.join(', ')}</code> : <span class="muted">none of {node.models.length}</span>;
}

function slots(node: Node): VNode {
  const all = loadedOn(node).reduce((sum, model) => sum + model.slots, 0);
  return (
    <span class="gauge">
      <span>
        {node.running} {all > 0 && <span class="muted">of {all}</span>}
      </span>
      <Bar parts={{ good: node.running / all }} />
    </span>
  );
}

export function NodesCard({ nodes, onChange }: { nodes: Node[]; onChange(): void }): VNode {
  return (
    <Card title="Nodes" aside={plural(nodes.length, 'node')}>
      <Table
        rows={nodes}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Node', kind: 'text', cell: named },
          { title: 'Loaded model', kind: 'text', cell: loaded },
          { title: 'Busy slots', cell: slots },
          {
            title: 'Actions',
            kind: 'actions',
            cell: ({ name, paused }) => <PauseButton kind="node" name={name} paused={paused} onDone={onChange} />,
          },
        ]}
        empty={
          <Empty title="No node has joined">
            Run <code>turnout node</code> on a GPU machine, or set <code>TURNOUT_LLAMA_SWAP_URL</code> to a server that
            you already run.
          </Empty>
        }
      />
    </Card>
  );
}
