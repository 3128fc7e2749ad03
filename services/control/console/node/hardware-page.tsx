import type { VNode } from 'preact';
import type { GpusView } from '../../../../libs/llama/views.ts';
import { useGet } from '../lib/use-get.ts';
import { Loaded } from '../ui/loaded.tsx';
import { HardwareForm } from './hardware-form.tsx';
import { NodePage, type OnNode } from './node-page.tsx';

function Hardware({ at }: OnNode): VNode {
  const found = useGet<GpusView>(at('/gpus'));
  return <Loaded from={found}>{(machine) => <HardwareForm machine={machine} at={at} onSaved={found.reload} />}</Loaded>;
}

export function HardwarePage(): VNode {
  return (
    <NodePage title="Hardware" about="Which GPUs a managed node uses, and how models share them." View={Hardware} />
  );
}
