import type { VNode } from 'preact';
import { Prose } from '../ui/prose.tsx';

interface Props {
  label: string;
  help?: string;
  checked: boolean;
  onChange(checked: boolean): void;
}

export function Check({ label, help, checked, onChange }: Props): VNode {
  return (
    <label class="check">
      <input type="checkbox" checked={checked} onChange={({ currentTarget }) => onChange(currentTarget.checked)} />
      <span>
        {label}
        {help && (
          <small>
            <Prose text={help} />
          </small>
        )}
      </span>
    </label>
  );
}
