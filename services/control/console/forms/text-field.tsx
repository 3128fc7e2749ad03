import type { VNode } from 'preact';
import { Labelled } from './labelled.tsx';

interface Props {
  label: string;
  help?: string;
  value: string;
  placeholder?: string;
  required?: boolean;
  secret?: boolean;
  onChange(value: string): void;
}

/** For a text that is no part of a schema. */
export function TextField({ label, help, secret, onChange, ...input }: Props): VNode {
  return (
    <Labelled label={label} help={help}>
      {(ids) => (
        <input
          {...ids}
          {...input}
          {...(secret ? { type: 'password' } : { type: 'text' })}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      )}
    </Labelled>
  );
}
