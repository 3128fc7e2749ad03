import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ClientView } from '../../routes/clients.ts';
import type { RouterView } from '../../routes/routing.ts';
import { useGet } from '../lib/use-get.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { BudgetForm } from './budget-form.tsx';
import { ClientForm, type Issued } from './client-form.tsx';
import { ClientList } from './client-list.tsx';
import { NewKey } from './new-key.tsx';

export function ClientsPage(): VNode {
  const router = useGet<RouterView>('/router');
  const [editing, setEditing] = useState<{ client?: ClientView }>();
  const [issued, setIssued] = useState<Issued>();
  const done = (result?: Issued): void => {
    setEditing(undefined);
    setIssued(result);
    router.reload();
  };
  const add = (
    <button type="button" class="primary" onClick={() => setEditing({})}>
      Add client
    </button>
  );
  return (
    <Page title="Clients" about="Who may call Turnout, and what each may spend." actions={add}>
      <Loaded from={router}>
        {({ clients, budget }) => (
          <>
            <ClientList clients={clients} onEdit={(client) => setEditing({ client })} onChange={router.reload} />
            <BudgetForm budget={budget} />
          </>
        )}
      </Loaded>
      {editing && (
        <Dialog title={editing.client?.name ?? 'New client'} onClose={() => setEditing(undefined)}>
          <ClientForm client={editing.client} onDone={done} />
        </Dialog>
      )}
      {issued?.key && <NewKey name={issued.name} secret={issued.key} onClose={() => setIssued(undefined)} />}
    </Page>
  );
}
