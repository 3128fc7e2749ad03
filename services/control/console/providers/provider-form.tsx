import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { VENDORS } from '../../../../libs/config/vendors.ts';
import type { RouterView } from '../../routes/routing.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { Group } from '../forms/group.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { SelectField } from '../forms/select-field.tsx';
import { TextField } from '../forms/text-field.tsx';
import { call, path } from '../lib/api.ts';
import { patchBetween } from '../lib/patch.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { Prices } from './prices.tsx';

type Providers = RouterView['providers'];

interface Props {
  /** Absent for a new one. */
  name?: string;
  providers: Providers;
  onDone(): void;
}

export function ProviderForm({ name: given, providers, onDone }: Props): VNode {
  const [before] = useState(given === undefined ? undefined : providers[given]);
  const [draft, setDraft] = useState<Partial<Providers[string]>>(before ?? { type: 'openai' });
  const [name, setName] = useState(given ?? '');
  const [vendor, setVendor] = useState('');
  const [key, setKey] = useState('');
  const address = path`/router/providers/${name.trim()}`;

  const pick = (next: string): void => {
    setVendor(next);
    setName(next);
    setDraft(VENDORS[next] ?? { type: 'openai' });
  };
  const save = async (): Promise<void> => {
    // A URL would drop such a name, and the request would reach another route.
    if (/^\.{0,2}$/.test(name.trim())) throw new Error('Name it with lowercase letters, digits and dashes.');
    const api_key = key.trim() || undefined;
    if (before) return call('PATCH', address, { ...patchBetween(before, draft), api_key }).then(onDone);
    return call('POST', address, { ...draft, api_key }).then(onDone);
  };
  const remove = before && (
    <ActionButton
      label="Delete"
      warning={`This deletes ${name} and its key.`}
      run={() => call('DELETE', address).then(onDone)}
    />
  );
  return (
    <Form submit={before ? 'Save' : 'Create provider'} extra={remove} onSubmit={save}>
      {!before && (
        <div class="fields">
          <SelectField label="Service" none="another" options={Object.keys(VENDORS)} value={vendor} onChange={pick} />
          <TextField
            required
            label="Name"
            help="Routes call its models `name/model`."
            value={name}
            onChange={setName}
          />
        </div>
      )}
      <Fields key={vendor} schema={SCHEMAS.provider} value={draft} onChange={setDraft}>
        <Field path="type" label="API" />
        <Field path="base_url" label="Base URL" />
        <TextField
          secret
          label="API key"
          placeholder={before?.key_set ? 'unchanged' : undefined}
          help="It is tried on the provider's model list, stored in a file that only Turnout can read, and never shown."
          value={key}
          onChange={setKey}
        />
        <Field path="models" label="Listed models" />
        <Prices prices={draft.prices} onChange={(prices) => setDraft({ ...draft, prices })} />
        <Group title="Limits">
          <Field path="concurrency" label="Calls at once" />
          <Field path="timeout_seconds" label="Timeout (seconds)" />
          <Field path="limits.requests_per_minute" label="Requests a minute" placeholder="as it states" help="" />
          <Field path="limits.tokens_per_minute" label="Tokens a minute" placeholder="as it states" help="" />
        </Group>
        <Group title="Advanced">
          <Field path="catalog" label="Catalog id" />
          <Field path="key_env" label="Key variable" />
          <Field path="provider_batch" label="Use its batch API" help="" />
          <Field path="batch_price_factor" label="Batch price factor" />
          <Field path="speaks" label="Also takes untranslated" />
        </Group>
      </Fields>
    </Form>
  );
}
