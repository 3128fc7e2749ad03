import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ClientView } from '../../routes/clients.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { Group } from '../forms/group.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { call, path } from '../lib/api.ts';
import { patchBetween } from '../lib/patch.ts';
import { ActionButton } from '../ui/action-button.tsx';

export type Issued = Pick<ClientView, 'name'> & { key?: string };

export function ClientForm({ client, onDone }: { client?: ClientView; onDone(issued?: Issued): void }): VNode {
  const [draft, setDraft] = useState<Partial<ClientView>>(client ?? { policy: 'local-only' });
  const address = path`/router/clients/${client?.name ?? ''}`;
  const save = (): Promise<Issued> =>
    client ? call('PATCH', address, patchBetween(client, draft)) : call('POST', '/router/clients', draft);
  const extra = client && !client.built_in && (
    <>
      <ActionButton
        label="Delete"
        warning={`The key of ${client.name} stops working at once.`}
        run={() => call('DELETE', address).then(() => onDone())}
      />
      <ActionButton
        label="Replace key"
        warning={`The present key of ${client.name} stops working at once.`}
        run={() => call<Issued>('POST', `${address}/key`).then(onDone)}
      />
    </>
  );
  return (
    <Form submit={client ? 'Save' : 'Create client'} extra={extra} onSubmit={() => save().then(onDone)}>
      <Fields schema={SCHEMAS.client} value={draft} onChange={setDraft}>
        <div class="fields">
          {!client && <Field path="name" label="Name" help="Lowercase letters, digits and dashes." />}
          <Field path="policy" label="Policy" />
        </div>
        <Group open title="Budget">
          <small class="wide">For provider spend, by UTC day and month. Empty or 0 means no limit.</small>
          <Field path="budget.daily_usd" label="Daily budget ($)" placeholder="no limit" help="" />
          <Field path="budget.monthly_usd" label="Monthly budget ($)" placeholder="no limit" help="" />
          <Field path="budget.conversation_usd" label="One conversation in a day ($)" placeholder="no limit" help="" />
        </Group>
        <Group open title="Permissions">
          <Field path="allow_hint" label="May ask for a provider" />
          <Field path="allow_sensitive" label="May send secrets to providers" />
          <Field path="calibrate" label="Calibrate on its requests" />
          <Field path="models" label="Allowed models" placeholder="all" />
          <Field path="provider_batch" label="Use providers' batch APIs" help="" />
        </Group>
        <Group title="Limits">
          <Field path="limits.requests_per_minute" label="Requests a minute" placeholder="no limit" help="" />
          <Field path="limits.tokens_per_minute" label="Tokens a minute" placeholder="no limit" help="" />
          <Field path="limits.concurrency" label="Calls at once" placeholder="no limit" help="" />
          <Field path="weight" label="Weight" />
        </Group>
        <Group title="Answer cache">
          <Field path="cache" label="Cache answers" help="The same request gets the stored answer, at no cost." />
          {draft.cache && <Field path="cache.ttl_seconds" label="Lifetime (seconds)" />}
          {draft.cache && <Field path="cache.max_mb" label="Size (MiB)" />}
        </Group>
      </Fields>
    </Form>
  );
}
