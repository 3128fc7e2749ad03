import { own } from '../../libs/config/own.ts';
import { gpusOf, usableBackends } from '../../libs/llama/hardware/machine.ts';
import type { ServedModel } from '../../libs/llama/server-facts.ts';
import type { GpusView, ModelsView } from '../../libs/llama/views.ts';
import type { Manager } from './manager.ts';
import type { Planner } from './planner.ts';

export function viewModels(node: string, manager: Manager, probed: readonly ServedModel[]): ModelsView {
  const { shelf, plan, files } = manager.planner;
  const models = shelf.models.map(({ id, paths, bytes, facts }): ModelsView['models'][number] => {
    const { served, gpus, fit, args } = plan.models.find((model) => model.served.id === id) ?? {};
    const loaded = probed.some((model) => model.id === id && model.loaded);
    const { name, architecture, experts, reasoning } = facts;
    return {
      ...{ id, name, architecture, files: paths, bytes, native_context: facts.nativeTokens, experts, reasoning },
      settings: own(files.models, id) ?? {},
      state: served ? (loaded ? 'loaded' : 'idle') : 'refused',
      ...{ embedding: served?.embedding, context: served?.context, slots: served?.slots, gpus, fit, args },
    };
  });
  return { node, models, issues: manager.issues, applying: manager.applying };
}

export function viewGpus({ machine, files, plan: { hardware } }: Planner): GpusView {
  return {
    backends: usableBackends(machine),
    vendors: machine.vendors,
    memory_bytes: machine.memoryBytes,
    settings: files.hardware,
    gpus: gpusOf(machine, hardware.backend).map(({ id, name, memoryBytes }, index) => ({
      index,
      device: id,
      name,
      memory_bytes: memoryBytes,
      selected: hardware.gpus.includes(index),
    })),
  };
}
