import type { VNode } from 'preact';
import type { Pauses } from '../../../../libs/records/pause-file.ts';
import { call, path } from '../lib/api.ts';
import { ActionButton } from './action-button.tsx';

interface Props {
  kind: keyof Pauses;
  name: string;
  paused: boolean;
  onDone(): void;
}

export function PauseButton({ kind, name, paused, onDone }: Props): VNode {
  return (
    <ActionButton
      label={paused ? 'Resume' : 'Pause'}
      run={() => call(paused ? 'DELETE' : 'PUT', path`/pauses/${kind}/${name}`).then(onDone)}
    />
  );
}
