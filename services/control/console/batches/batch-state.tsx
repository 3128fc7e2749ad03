import type { VNode } from 'preact';
import type { BatchView } from '../../routes/batches.ts';
import { Badge, type Tone } from '../ui/badge.tsx';

const TONES: Partial<Record<BatchView['status'], Tone>> = {
  in_progress: 'paid',
  completed: 'good',
  failed: 'bad',
  expired: 'warn',
};

export function BatchState({ batch: { status, paused } }: { batch: BatchView }): VNode {
  return paused ? <Badge tone="warn">paused</Badge> : <Badge tone={TONES[status]}>{status.replace('_', ' ')}</Badge>;
}
