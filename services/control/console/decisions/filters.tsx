import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { DIFFICULTIES, TASKS } from '../../../../libs/classify/labels.ts';
import { Check } from '../forms/check.tsx';
import { Labelled } from '../forms/labelled.tsx';
import { SelectField } from '../forms/select-field.tsx';
import { TextField } from '../forms/text-field.tsx';
import type { Params } from '../lib/place.ts';

const TEXTS = { client: 'Client', route: 'Route', rule: 'Rule', tag: 'Tag', batch: 'Batch', id: 'Request id' };

export function Filters({ filters, onSearch }: { filters: Params; onSearch(filters: Params): void }): VNode {
  const [draft, setDraft] = useState(filters);
  // Back, forward and links change the filters too.
  useLayoutEffect(() => setDraft(filters), [JSON.stringify(filters)]);
  const search = (change: Params = {}): void => {
    const all = Object.entries({ ...draft, ...change }).map(([name, value]) => [name, value?.trim()]);
    onSearch(Object.fromEntries(all));
    setDraft({ ...draft, ...change, id: undefined });
  };
  return (
    <form
      class="filters"
      aria-label="Filters"
      onSubmit={(event) => {
        event.preventDefault();
        search();
      }}
    >
      {Object.entries(TEXTS).map(([name, label]) => (
        <TextField
          key={name}
          label={label}
          value={draft[name] ?? ''}
          onChange={(value) => setDraft({ ...draft, [name]: value })}
        />
      ))}
      <SelectField label="Task" none="any" options={TASKS} value={draft.task} onChange={(task) => search({ task })} />
      <SelectField
        label="Difficulty"
        none="any"
        options={DIFFICULTIES}
        value={draft.difficulty}
        onChange={(difficulty) => search({ difficulty })}
      />
      {(['since', 'until'] as const).map((name) => (
        <Labelled key={name} label={name === 'since' ? 'From (UTC)' : 'Before (UTC)'}>
          {(ids) => (
            <input
              {...ids}
              type="date"
              value={draft[name] ?? ''}
              onInput={({ currentTarget }) => setDraft({ ...draft, [name]: currentTarget.value })}
            />
          )}
        </Labelled>
      ))}
      <Check
        label="Errors only"
        checked={draft.errors === 'true'}
        onChange={(on) => search({ errors: on ? 'true' : '' })}
      />
      <button type="submit" class="primary">
        Search
      </button>
    </form>
  );
}
