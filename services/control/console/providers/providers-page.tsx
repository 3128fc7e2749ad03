import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RouterView } from '../../routes/routing.ts';
import { useGet } from '../lib/use-get.ts';
import { Badge } from '../ui/badge.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { PauseButton } from '../ui/pause-button.tsx';
import { Table } from '../ui/table.tsx';
import { ProviderForm } from './provider-form.tsx';

type Row = [name: string, provider: RouterView['providers'][string]];

function state([, { key_set, paused }]: Row): VNode {
  if (paused) return <Badge tone="warn">paused</Badge>;
  return key_set ? <Badge tone="good">has a key</Badge> : <Badge tone="bad">needs a key</Badge>;
}

export function ProvidersPage(): VNode {
  const router = useGet<RouterView>('/router');
  const [editing, setEditing] = useState<{ name?: string }>();
  const close = (): void => {
    setEditing(undefined);
    router.reload();
  };
  const actions = ([name, { paused }]: Row): VNode => (
    <>
      <PauseButton kind="provider" name={name} paused={paused} onDone={router.reload} />
      <button type="button" aria-label={`Edit ${name}`} onClick={() => setEditing({ name })}>
        Edit
      </button>
    </>
  );
  const add = (
    <button type="button" class="primary" onClick={() => setEditing({})}>
      Add provider
    </button>
  );
  return (
    <Page title="Providers" about="Paid model services. Only hybrid clients reach them." actions={add}>
      <Loaded from={router}>
        {({ providers }) => (
          <div class="card">
            <Table
              rows={Object.entries(providers)}
              keyOf={([name]) => name}
              columns={[
                { title: 'Provider', kind: 'text', cell: ([name]) => <b>{name}</b> },
                { title: 'API', kind: 'minor', cell: ([, { type }]) => type },
                { title: 'Address', kind: 'minor', cell: ([, { base_url }]) => <code>{base_url}</code> },
                { title: 'State', cell: state },
                { title: 'Actions', kind: 'actions', cell: actions },
              ]}
              empty={
                <Empty title="No provider yet">
                  Every request stays on your nodes. Add a provider, then name one of its models in a profile's rule.
                </Empty>
              }
            />
            {editing && (
              <Dialog title={editing.name ?? 'New provider'} onClose={close}>
                <ProviderForm name={editing.name} providers={providers} onDone={close} />
              </Dialog>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
