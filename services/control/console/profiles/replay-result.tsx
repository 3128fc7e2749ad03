import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Change, ReplayReport } from '../../../../libs/calibration/replay.ts';
import { count, percent, plural, usd } from '../lib/format.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Facts } from '../ui/facts.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';

const difference = ({ before_usd, after_usd }: Change): string =>
  `${after_usd > before_usd ? '+' : ''}${usd(after_usd - before_usd)}`;

export function ReplayResult({ report }: { report: ReplayReport }): VNode {
  const { requests, changed, changes, unsure, unpriced } = report;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => void element.current?.scrollIntoView({ block: 'nearest' }), []);
  return (
    <div ref={element} role="status">
      <Card title="Replay" aside="Recent requests, as logged and with this change">
        {requests === 0 ? (
          <Empty title="There is no request to replay">The change is valid, and you can save it.</Empty>
        ) : (
          <div class="body">
            <Facts
              of={{
                Rerouted: `${count(changed)} of ${plural(requests, 'request')}`,
                Spend: `${usd(report.before_usd)} → ${usd(report.after_usd)}`,
                'Local first': `${percent(report.before_local_share)} → ${percent(report.after_local_share)}`,
                Unsure: unsure && `${count(unsure)}: the log lacks a label that the profile tests`,
                Unpriced: unpriced && `${count(unpriced)}: their model has no price, so the spend leaves them out`,
              }}
            />
          </div>
        )}
        <Table
          rows={changes}
          columns={[
            { title: 'From', kind: 'minor', cell: ({ from }) => <RouteName route={from} /> },
            { title: 'To', cell: ({ to }) => <RouteName route={to} /> },
            { title: 'Why', kind: 'text', cell: ({ reason }) => reason },
            { title: 'Requests', kind: 'number', cell: (change) => count(change.requests) },
            { title: 'Spend', kind: 'number minor', cell: difference },
          ]}
        />
      </Card>
    </div>
  );
}
