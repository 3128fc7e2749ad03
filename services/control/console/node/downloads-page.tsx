import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { DownloadView } from '../../../../libs/llama/views.ts';
import { Form } from '../forms/form.tsx';
import { TextField } from '../forms/text-field.tsx';
import { call, path } from '../lib/api.ts';
import { bytes } from '../lib/format.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { Badge } from '../ui/badge.tsx';
import { Bar } from '../ui/bar.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';
import { NodePage, type OnNode } from './node-page.tsx';
import { TokenCard } from './token-card.tsx';

const TONES = { queued: 'plain', running: 'paid', done: 'good', failed: 'bad' } as const;
const SOURCES = '`OWNER/REPO`, `OWNER/REPO:QUANTIZATION` or `OWNER/REPO/FILE.gguf`.';

const named = ({ id, repo, error }: DownloadView): VNode => (
  <>
    <b>{id}</b>
    <small>{error ?? repo}</small>
  </>
);

const progress = (job: DownloadView): VNode => (
  <span class="gauge">
    <span>
      {bytes(job.received_bytes)} <span class="muted">of {bytes(job.bytes)}</span>
    </span>
    <Bar parts={{ [TONES[job.state]]: job.received_bytes / job.bytes }} />
  </span>
);

function Downloads({ at }: OnNode): VNode {
  const found = useGet<{ downloads: DownloadView[] }>(at('/downloads'), LIVE_MS);
  const [source, setSource] = useState('');
  const start = async (): Promise<void> => {
    await call('POST', at('/downloads'), { source: source.trim() });
    setSource('');
    found.reload();
  };
  const cancel = ({ id, state }: DownloadView): VNode | false =>
    ['queued', 'running'].includes(state) && (
      <ActionButton label="Cancel" run={() => call('DELETE', at(path`/downloads/${id}`)).then(found.reload)} />
    );
  return (
    <>
      <div class="columns">
        <Card title="Get a model">
          <Form submit="Download" onSubmit={start}>
            <TextField required label="Source" help={SOURCES} value={source} onChange={setSource} />
          </Form>
        </Card>
        <TokenCard at={at} />
      </div>
      <Loaded from={found}>
        {({ downloads }) => (
          <Card title="Recent downloads">
            <Table
              rows={downloads}
              keyOf={({ id }) => id}
              columns={[
                { title: 'Model', kind: 'text', cell: named },
                { title: 'State', kind: 'minor', cell: ({ state }) => <Badge tone={TONES[state]}>{state}</Badge> },
                { title: 'Progress', cell: progress },
                { title: 'Actions', kind: 'actions', cell: cancel },
              ]}
              empty={
                <Empty title="No download yet">Name a GGUF repository above. The node fetches it by itself.</Empty>
              }
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}

export function DownloadsPage(): VNode {
  return <NodePage title="Downloads" about="GGUF models from Hugging Face, straight onto a node." View={Downloads} />;
}
