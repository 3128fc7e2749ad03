import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PriceEntry } from '../../../../libs/config/schemas/providers.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Group } from '../forms/group.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { TextField } from '../forms/text-field.tsx';
import { useRows } from '../forms/use-rows.ts';
import { IconButton } from '../ui/icon-button.tsx';

type ByModel = Record<string, PriceEntry>;

export function Prices({ prices = {}, onChange }: { prices?: ByModel; onChange(prices: ByModel): void }): VNode {
  const [open] = useState(Object.keys(prices).length > 0);
  const { rows, add } = useRows(Object.entries(prices), (entries) => onChange(Object.fromEntries(entries)));
  return (
    <Group title="Prices" open={open}>
      <small class="wide">In dollars per million tokens. A model that is not listed has the catalog's price.</small>
      {rows.map(({ key, value: [model, price], set, remove }) => (
        <div key={key} class="price wide">
          <TextField required label="Model" value={model} onChange={(name) => set([name.trim(), price])} />
          <Fields schema={SCHEMAS.price} value={price} onChange={(next) => set([model, next])}>
            <Field path="input" label="Input" help="" />
            <Field path="output" label="Output" help="" />
            <Field path="cache_read" label="Cache read" help="" />
            <Field path="cache_write" label="Cache write" help="" />
          </Fields>
          <IconButton icon="close" label={`Remove the price of ${model}`} onClick={remove} />
        </div>
      ))}
      <div class="wide">
        <button type="button" onClick={() => add(['', {}])}>
          Add a price
        </button>
      </div>
    </Group>
  );
}
