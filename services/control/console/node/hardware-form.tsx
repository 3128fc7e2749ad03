import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HardwareSettings } from '../../../../libs/config/schemas/hardware.ts';
import type { GpusView } from '../../../../libs/llama/views.ts';
import { Check } from '../forms/check.tsx';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { call } from '../lib/api.ts';
import { bytes, plural } from '../lib/format.ts';
import { patchBetween } from '../lib/patch.ts';
import { Card } from '../ui/card.tsx';
import { Notice } from '../ui/notice.tsx';
import type { OnNode } from './node-page.tsx';

interface Props extends Pick<OnNode, 'at'> {
  machine: GpusView;
  onSaved(): void;
}

export function HardwareForm({ machine: { gpus, backends, memory_bytes, settings }, at, onSaved }: Props): VNode {
  const [draft, setDraft] = useState<HardwareSettings>(settings);
  const [saved, setSaved] = useState<HardwareSettings>();
  const chosen = draft.gpus ?? gpus.flatMap(({ index, selected }) => (selected ? index : []));
  const choose = (index: number, on: boolean): void =>
    setDraft({ ...draft, gpus: on ? [...chosen, index] : chosen.filter((other) => other !== index) });
  const { properties } = SCHEMAS.hardware;
  const schema = { properties: { ...properties, backend: { ...properties.backend, enum: backends } } };
  const save = async (): Promise<void> => {
    await call('PATCH', at('/hardware'), patchBetween(settings, draft));
    const next = (await call<GpusView>('GET', at('/gpus'))).settings;
    setDraft(next);
    setSaved(next);
    onSaved();
  };
  return (
    <Card title="Devices" aside={`${plural(gpus.length, 'GPU')}, ${bytes(memory_bytes)} of RAM`}>
      <Form submit="Save" extra={<span role="status">{saved === draft && 'Saved.'}</span>} onSubmit={save}>
        <Notice tone="warn">
          {gpus.length === 0 &&
            'This backend sees no GPU, so models run on the CPU. Choose another, or install a llama.cpp build for your GPU.'}
        </Notice>
        {gpus.map(({ index, name, device, memory_bytes: memory }) => (
          <Check
            key={device}
            label={name}
            help={`${device}, ${bytes(memory)}`}
            checked={chosen.includes(index)}
            onChange={(on) => choose(index, on)}
          />
        ))}
        <Fields schema={schema} value={draft} onChange={setDraft}>
          <div class="fields">
            <Field path="backend" label="Backend" />
            <Field path="layout" label="Layout" />
          </div>
        </Fields>
      </Form>
    </Card>
  );
}
