import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ModelsView } from '../../../../libs/llama/views.ts';
import { call } from '../lib/api.ts';
import { bytes, count, NONE } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { Table } from '../ui/table.tsx';
import { type Model, ModelForm } from './model-form.tsx';
import { NodePage, type OnNode } from './node-page.tsx';

const TONES = { loaded: 'good', idle: 'plain', refused: 'bad' } as const;

function Models({ node, at }: OnNode): VNode {
  const found = useGet<ModelsView>(at('/models'), LIVE_MS);
  const [editing, setEditing] = useState<Model>();
  const close = (): void => {
    setEditing(undefined);
    found.reload();
  };
  const edit = (model: Model): VNode => (
    <button type="button" aria-label={`Edit ${model.id}`} onClick={() => setEditing(model)}>
      Edit
    </button>
  );
  const rescan = <ActionButton label="Look for new files" run={() => call('POST', at('/apply')).then(found.reload)} />;
  return (
    <Loaded from={found}>
      {({ models, issues, applying }) => (
        <>
          <Notice>{issues.join('\n')}</Notice>
          <Notice tone="warn">{applying && 'A change waits for the node to finish its calls.'}</Notice>
          <Card title="Installed" aside={rescan}>
            <Table
              rows={models}
              keyOf={({ id }) => id}
              columns={[
                { title: 'Model', kind: 'text', cell: ({ id }) => <b>{id}</b> },
                { title: 'State', cell: ({ state }) => <Badge tone={TONES[state]}>{state}</Badge> },
                { title: 'Size', kind: 'number minor', cell: (model) => bytes(model.bytes) },
                { title: 'Memory', kind: 'number minor', cell: ({ fit }) => (fit ? bytes(fit.need_bytes) : NONE) },
                { title: 'Context', kind: 'number minor', cell: ({ context }) => (context ? count(context) : NONE) },
                { title: 'Slots', kind: 'number minor', cell: ({ slots }) => slots ?? NONE },
                { title: 'Actions', kind: 'actions', cell: edit },
              ]}
              empty={
                <Empty title="The node has no model yet">
                  <a href={link('downloads', { node })}>Download one</a>, or put a GGUF file in its models folder.
                </Empty>
              }
            />
          </Card>
          {editing && (
            <Dialog title={editing.id} onClose={close}>
              <ModelForm model={editing} at={at} onDone={close} />
            </Dialog>
          )}
        </>
      )}
    </Loaded>
  );
}

export function ModelsPage(): VNode {
  return <NodePage title="Models" about="What a managed node can run, and how." View={Models} />;
}
