import type { VNode } from 'preact';
import { Labelled } from './labelled.tsx';

interface Props {
  label: string;
  value?: string;
  options: readonly string[];
  /** The words for no choice, where that is allowed. */
  none?: string;
  onChange(value: string): void;
}

export function SelectField({ label, value = '', options, none, onChange }: Props): VNode {
  return (
    <Labelled label={label}>
      {(ids) => (
        <select {...ids} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
          {none && <option value="">{none}</option>}
          {[...new Set([...options, value])].filter(Boolean).map((option) => (
            <option key={option} value={option}>
              {option}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}
