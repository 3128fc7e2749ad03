import type { VNode } from 'preact';
import type { BatchView } from '../../routes/batches.ts';
import { call, path } from '../lib/api.ts';
import { count, moment, NONE, usd } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { Card } from '../ui/card.tsx';
import { Facts } from '../ui/facts.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';
import { BatchErrors } from './batch-errors.tsx';
import { BatchProgress } from './batch-progress.tsx';
import { BatchState } from './batch-state.tsx';

const CANCELLING =
  'Lines that have no result yet end as cancelled. The results so far are kept. This cannot be undone.';

function factsOf(batch: BatchView): VNode {
  const { succeeded, failed, cancelled, expired, cut_off, at_provider, cost_usd, max_usd, ended_at } = batch;
  const counts = { succeeded, failed, cancelled, expired, 'cut off': cut_off, 'at a provider': at_provider };
  return (
    <Facts
      of={{
        Batch: <a href={link('decisions', { batch: batch.id })}>{batch.id}</a>,
        Client: batch.client,
        State: <BatchState batch={batch} />,
        Progress: <BatchProgress batch={batch} />,
        Lines: Object.entries(counts)
          .flatMap(([what, lines]) => (lines > 0 ? `${count(lines)} ${what}` : []))
          .join(', '),
        Cost: `${usd(cost_usd)}${max_usd ? ` of at most ${usd(max_usd)}` : ''}`,
        Created: moment(batch.created_at),
        [ended_at ? 'Ended' : 'Deadline']: moment(ended_at ?? batch.expires_at),
      }}
    />
  );
}

function routesOf({ routes }: BatchView): VNode {
  return (
    <Card title="Routes">
      <Table
        rows={Object.entries(routes)}
        columns={[
          { title: 'Route', cell: ([route]) => <RouteName route={route} /> },
          { title: 'Answers', kind: 'number', cell: ([, { lines }]) => count(lines) },
          { title: 'Cost', kind: 'number', cell: ([, { cost_usd }]) => usd(cost_usd) },
          { title: 'At list price', kind: 'number minor', cell: ([, { list_usd }]) => usd(list_usd) },
        ]}
      />
    </Card>
  );
}

export function BatchDetails({ id }: { id: string }): VNode {
  const found = useGet<BatchView>(path`/batches/${id}`, LIVE_MS);
  const order = (name: string) => () => call('POST', path`/batches/${id}/${name}`).then(found.reload);
  const { data } = found;
  return (
    <>
      <div class="body">
        <Loaded from={found}>
          {(batch) => (
            <>
              {(batch.paused ? [batch.paused] : batch.waiting).map(({ message }) => (
                <Notice key={message} tone="warn">
                  {message}
                </Notice>
              ))}
              {factsOf(batch)}
              {Object.keys(batch.routes).length > 0 && routesOf(batch)}
              {batch.faults && (
                <Card title="Faults in the file" aside="Correct them, and send it again">
                  <Table
                    rows={batch.faults}
                    columns={[
                      { title: 'Line', cell: ({ line }) => line ?? NONE },
                      { title: 'Fault', kind: 'text', cell: ({ message }) => message },
                    ]}
                  />
                </Card>
              )}
              {batch.failed > 0 && <BatchErrors id={id} since={batch.created_at} />}
            </>
          )}
        </Loaded>
      </div>
      {data && !data.ended_at && data.status !== 'cancelling' && (
        <footer>
          <ActionButton label={data.paused ? 'Resume' : 'Pause'} run={order(data.paused ? 'resume' : 'pause')} />
          <ActionButton label="Cancel batch" warning={CANCELLING} run={order('cancel')} />
        </footer>
      )}
    </>
  );
}
