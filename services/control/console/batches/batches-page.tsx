import type { VNode } from 'preact';
import type { BatchPage, BatchView } from '../../routes/batches.ts';
import { Check } from '../forms/check.tsx';
import { withQuery } from '../lib/api.ts';
import { count, moment, usd } from '../lib/format.ts';
import { go, link, usePlace } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Table } from '../ui/table.tsx';
import { BatchDetails } from './batch-details.tsx';
import { BatchProgress } from './batch-progress.tsx';
import { BatchState } from './batch-state.tsx';

export function BatchesPage(): VNode {
  const { id, open, after } = usePlace().params;
  const page = useGet<BatchPage>(withQuery('/batches', { open, after }), LIVE_MS);
  const opener = (batch: BatchView): VNode => (
    <a class="opener" href={link('batches', { open, after, id: batch.id })}>
      {moment(batch.created_at)}
    </a>
  );
  const filter = (
    <Check label="Unfinished only" checked={Boolean(open)} onChange={(on) => go('batches', { open: on })} />
  );
  return (
    <Page title="Batches" about="Open one for its errors, or to pause or cancel it." actions={filter}>
      <Loaded from={page}>
        {({ batches, next }) => (
          <section class="card" aria-label="Batches">
            <Table
              rows={batches}
              keyOf={(batch) => batch.id}
              columns={[
                { title: 'Created', cell: opener },
                { title: 'Batch', kind: 'minor', cell: (batch) => <code>{batch.id}</code> },
                { title: 'Client', kind: 'minor', cell: ({ client }) => client },
                { title: 'State', cell: (batch) => <BatchState batch={batch} /> },
                { title: 'Progress', cell: (batch) => <BatchProgress batch={batch} /> },
                { title: 'Errors', kind: 'number minor', cell: (batch) => count(batch.faults?.length ?? batch.failed) },
                { title: 'Cost', kind: 'number minor', cell: ({ cost_usd }) => usd(cost_usd) },
              ]}
              empty={
                <Empty title={open ? 'No batch is unfinished' : 'No batch yet'}>
                  Start one with <code>turnout batch run FILE -o FILE</code>, or through the OpenAI or Anthropic batch
                  API.
                </Empty>
              }
            />
            {(after || next) && (
              <footer>
                {after && <a href={link('batches', { open })}>Newest</a>}
                {next && <a href={link('batches', { open, after: next })}>Older</a>}
              </footer>
            )}
          </section>
        )}
      </Loaded>
      {id && (
        <Dialog title="Batch" onClose={() => go('batches', { open, after })}>
          <BatchDetails id={id} />
        </Dialog>
      )}
    </Page>
  );
}
