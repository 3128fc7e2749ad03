import type { VNode } from 'preact';
import type { Classification, Neighbor } from '../../../../libs/classify/labels.ts';
import { labelsOf } from '../decisions/words.ts';
import { Bar } from '../ui/bar.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Table } from '../ui/table.tsx';

const likeness = ({ similarity }: Neighbor): VNode => (
  <span class="gauge">
    {similarity.toFixed(2)}
    <Bar parts={{ plain: Math.max(0, similarity) }} />
  </span>
);

export function Neighbours({ classification: { neighbors, error } }: { classification: Classification }): VNode {
  return (
    <Card title="Nearest examples" aside="Correct a label by adding to examples.jsonl">
      <Table<Neighbor>
        rows={neighbors}
        columns={[
          { title: 'Example', kind: 'text', cell: ({ text }) => <span class="excerpt">{text}</span> },
          { title: 'Labels', cell: labelsOf },
          { title: 'Similarity', kind: 'minor', cell: likeness },
        ]}
        empty={<Empty title="The prompt has no labels">{error ?? 'Add examples to examples.jsonl.'}</Empty>}
      />
    </Card>
  );
}
