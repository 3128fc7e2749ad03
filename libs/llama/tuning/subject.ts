import type { NodeFiles } from '../../config/node-files.ts';
import { own } from '../../config/own.ts';
import type { Backend } from '../../config/schemas/hardware.ts';
import { type ModelSettings, modelSettingsSchema } from '../../config/schemas/model-settings.ts';
import type { InstalledModel } from '../gguf/library.ts';
import type { Machine } from '../hardware/machine.ts';
import { type PlannedModel, planNode } from '../plan/plan.ts';

/** A model to be measured, and its node as it was when the measuring began. */
export interface Tuned {
  model: InstalledModel;
  installed: readonly InstalledModel[];
  files: NodeFiles;
  machine: Machine;
  backend: Backend;
}

/** One way to run the model. */
export interface Setup {
  /** Fields that take the place of those in models.yaml. */
  change: Record<string, unknown>;
  backend: Backend;
}

export const settingsOf = ({ files, model }: Tuned): ModelSettings => own(files.models, model.id) ?? {};

/** How the node would run the model under a setup. Undefined if it would refuse that. */
export function planSetup(tuned: Tuned, { change, backend }: Setup): PlannedModel | undefined {
  const { model, files, installed, machine } = tuned;
  const settings = modelSettingsSchema.safeParse({ ...settingsOf(tuned), ...change }).data;
  if (!settings) return undefined;
  const changed = { models: { ...files.models, [model.id]: settings }, hardware: { ...files.hardware, backend } };
  return planNode(changed, installed, machine).models.find(({ served }) => served.id === model.id);
}
