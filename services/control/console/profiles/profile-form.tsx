import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ReplayReport } from '../../../../libs/calibration/replay.ts';
import { own } from '../../../../libs/config/own.ts';
import type { Profile } from '../../../../libs/config/schemas/profiles.ts';
import type { RouterView } from '../../routes/routing.ts';
import type { Status } from '../../routes/status.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { Group } from '../forms/group.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { TextField } from '../forms/text-field.tsx';
import { call } from '../lib/api.ts';
import { freshRouter } from '../lib/fresh-router.ts';
import { patchBetween, withoutEmptyMaps } from '../lib/patch.ts';
import { useGet } from '../lib/use-get.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { ReplayResult } from './replay-result.tsx';
import { Rules } from './rules.tsx';
import { modelNameOf } from './words.ts';

const CHANGED_MEANWHILE = 'This profile was changed elsewhere meanwhile. Close it, and open it again.';

interface Props {
  /** Absent for a new one. */
  name?: string;
  router: RouterView;
  onDone(): void;
}

function routesOf({ providers }: RouterView, models: readonly string[]): string[] {
  const paid = Object.entries(providers).flatMap(([name, { models: listed = [], prices = {} }]) =>
    [...listed, ...Object.keys(prices), ''].map((model) => `${name}/${model}`),
  );
  return [...new Set(['local', ...paid, ...models, 'tier'])];
}

/** A change is replayed against the decision log first, and only the very draft that was replayed can be saved. */
export function ProfileForm({ name: given = '', router, onDone }: Props): VNode {
  const before = own(router.profiles, given);
  const [name, setName] = useState(given);
  const [draft, setDraft] = useState<Partial<Profile>>(before ?? { local_model: '*' });
  const [replay, setReplay] = useState<{ of: string; report: ReplayReport }>();
  const nodes = useGet<Status>('/status').data?.nodes ?? [];
  const models = [...new Set(nodes.flatMap((node) => node.models.map(({ id }) => id)))];
  const state = JSON.stringify([name, draft]);
  const report = replay?.of === state ? replay.report : undefined;

  const write = (patch: object | null, revision?: string): Promise<void> =>
    call('PATCH', '/router/profiles', { profiles: { [name]: patch } }, { revision }).then(onDone);
  const submit = async (): Promise<void> => {
    const { data, revision } = await freshRouter();
    if (JSON.stringify(own(data.profiles, name)) !== JSON.stringify(before)) {
      throw new Error(before ? CHANGED_MEANWHILE : `There is already a profile ${name}. Choose another name.`);
    }
    const patch = patchBetween(before ?? {}, draft);
    if (report) return write({ ...patch, rules: patch.rules && draft.rules?.map(withoutEmptyMaps) }, revision);
    const profiles = { ...data.profiles, [name]: draft };
    setReplay({ of: state, report: await call('POST', '/router/replay', { profiles }) });
  };
  const remove = before && (
    <ActionButton
      label="Delete"
      warning={`Requests for ${modelNameOf(name)} will be refused.`}
      run={() => write(null)}
    />
  );
  return (
    <Form submit={report ? 'Save' : 'Replay before saving'} extra={remove} onSubmit={submit}>
      {!before && (
        <TextField
          required
          label="Name"
          help="Clients ask for the model `auto:name`."
          value={name}
          onChange={(typed) => setName(typed.trim())}
        />
      )}
      <Rules
        rules={draft.rules}
        routes={routesOf(router, models)}
        onChange={(rules) => setDraft({ ...draft, rules })}
      />
      <Fields schema={SCHEMAS.profile} value={draft} onChange={setDraft}>
        <div class="fields">
          <Field path="local_model" label="Local model" suggestions={['*', ...models]} />
          <Field path="fallback" label="Fallback" placeholder="none" />
        </div>
        <Group title="Quality dial and waits">
          <Field path="quality" label="Quality" placeholder="off, or such as 0.95" />
          <Field path="local_wait_seconds" label="Local wait (seconds)" />
          <Field path="lane_wait_seconds" label="Lane wait (seconds)" />
        </Group>
      </Fields>
      {report && <ReplayResult report={report} />}
    </Form>
  );
}
