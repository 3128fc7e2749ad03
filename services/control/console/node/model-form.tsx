import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ModelsView } from '../../../../libs/llama/views.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { Group } from '../forms/group.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { call, path } from '../lib/api.ts';
import { bytes } from '../lib/format.ts';
import { patchBetween, withoutEmptyMaps } from '../lib/patch.ts';
import { ActionButton } from '../ui/action-button.tsx';
import type { OnNode } from './node-page.tsx';

export type Model = ModelsView['models'][number];

export function ModelForm({ model, at, onDone }: Pick<OnNode, 'at'> & { model: Model; onDone(): void }): VNode {
  const [before] = useState(model.settings);
  const [draft, setDraft] = useState(before);
  const address = at(path`/models/${model.id}`);
  const save = async (): Promise<void> => {
    await call('PATCH', address, patchBetween(before, withoutEmptyMaps(draft)));
    onDone();
  };
  const remove = (
    <ActionButton
      label="Delete"
      warning={`This deletes ${model.id} and its files, ${bytes(model.bytes)}, from the node.`}
      run={() => call('DELETE', `${address}&files=true`).then(onDone)}
    />
  );
  return (
    <Form submit="Save" extra={remove} onSubmit={save}>
      <Fields schema={SCHEMAS.model} value={draft} onChange={setDraft}>
        <div class="fields">
          <Field path="ctx_size" label="Context" placeholder="fitted" />
          <Field path="parallel" label="Slots" />
          <Field path="fit" label="When memory is short, keep" help="" />
          <Field path="preset" label="Sampling preset" help="" />
          <Field path="embedding" label="Embedding model" />
          <Field path="hidden" label="Hidden" />
        </div>
        <Group title="Sampling and reasoning">
          <Field path="sampling.temperature" label="Temperature" />
          <Field path="sampling.top_p" label="Top p" />
          <Field path="sampling.top_k" label="Top k" />
          <Field path="sampling.min_p" label="Min p" />
          <Field path="sampling.repeat_penalty" label="Repeat penalty" />
          <Field path="sampling.presence_penalty" label="Presence penalty" />
          <Field path="reasoning.var" label="Reasoning variable" />
          <Field path="reasoning.value" label="Reasoning value" suggestions={model.reasoning.levels ?? ['on', 'off']} />
        </Group>
        <Group title="GPUs and memory">
          <Field path="layout" label="Layout" />
          <Field path="split_mode" label="Split mode" />
          <Field path="tensor_split" label="Tensor split" />
          <Field path="moe.cpu_layers" label="Expert layers in RAM" />
          <Field path="kv_cache.type_k" label="K cache type" />
          <Field path="kv_cache.type_v" label="V cache type" />
          <Field path="batch" label="Batch size" />
          <Field path="ubatch" label="Micro-batch size" />
        </Group>
        <Group title="Speculative decoding">
          <Field path="speculative.types" label="Kinds" />
          <Field path="speculative.draft_model" label="Draft model" />
          <Field path="speculative.draft_max" label="Most draft tokens" />
        </Group>
        <Group title="Command line">
          <Field words path="args" label="Further flags" help="For llama-server, with spaces between them." />
          <code class="wide muted">llama-server {model.args?.join(' ')}</code>
        </Group>
      </Fields>
    </Form>
  );
}
