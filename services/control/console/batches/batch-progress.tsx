import type { VNode } from 'preact';
import type { BatchView } from '../../routes/batches.ts';
import { count } from '../lib/format.ts';
import { Bar } from '../ui/bar.tsx';

export function BatchProgress({
  batch: { lines, succeeded, failed, cancelled, expired },
}: {
  batch: BatchView;
}): VNode {
  return (
    <span class="gauge">
      <span>
        {count(succeeded + failed)} <span class="muted">of {count(lines)}</span>
      </span>
      <Bar parts={{ good: succeeded / lines, bad: failed / lines, plain: (cancelled + expired) / lines }} />
    </span>
  );
}
