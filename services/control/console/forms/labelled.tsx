import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { Prose } from '../ui/prose.tsx';

export interface Ids {
  id: string;
  'aria-describedby'?: string;
}

interface Props {
  label: string;
  help?: string;
  children(ids: Ids): VNode;
}

export function Labelled({ label, help, children }: Props): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': help ? `${id}-help` : undefined })}
      {help && (
        <small id={`${id}-help`}>
          <Prose text={help} />
        </small>
      )}
    </div>
  );
}
