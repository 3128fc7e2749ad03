import { rm } from 'node:fs/promises';
import { refuse } from '../../libs/common/refuse.ts';
import { own } from '../../libs/config/own.ts';
import { type Fields, mergePatch } from '../../libs/config-writer/merge-patch.ts';
import { refuseIfReadOnly } from '../../libs/config-writer/writer.ts';
import type { Fleet } from '../../libs/fleet/fleet.ts';
import { NODE } from '../../libs/fleet/node-errands.ts';
import { detectMachine } from '../../libs/llama/hardware/detect.ts';
import type { ChangeView, ModelsView } from '../../libs/llama/views.ts';
import type { Downloads } from './downloads.ts';
import type { Changed, Manager } from './manager.ts';
import type { Programs } from './programs.ts';
import type { HubToken } from './token.ts';
import type { Tuner } from './tuner.ts';
import { viewGpus, viewModels } from './views.ts';

interface Parts {
  name: string;
  programs: Programs;
  manager: Manager;
  downloads: Downloads;
  token: HubToken;
  tuner: Tuner;
}

/** Without `files`, only the settings go, and the model stays with its defaults. */
async function deleteModel(manager: Manager, id: string, files: boolean): Promise<Changed> {
  const { planner } = manager;
  const { models } = planner.files;
  const { paths } = files || !own(models, id) ? planner.installed(id) : { paths: [] };
  const user = planner.shelf.models.find((model) => own(models, model.id)?.speculative?.draft_model === id);
  if (files && user) refuse(409, `It is the draft model of ${user.id}.`);
  // A running llama-server keeps its files open, so the calls in hand still finish.
  if (files) await Promise.all(paths.map((path) => rm(path))).catch(refuseIfReadOnly);
  if (!own(models, id)) return manager.change();
  return manager.change((draft) => draft.edit<Fields>('models.yaml', {}, ({ [id]: _, ...others }) => others));
}

/** Answers control's questions, which is all that the System API sees of a node. */
export function answerErrands(
  { errands, link }: Fleet,
  { name, programs, manager, downloads, token, tuner }: Parts,
): void {
  const { planner } = manager;
  const models = (): ModelsView =>
    viewModels(name, manager, link.presence.adverts().find(({ manages }) => manages === name)?.node?.models ?? []);
  const told = async (change: Promise<Changed>): Promise<ChangeView> => ({ ...(await change), ...models() });
  const editModel = (id: string, revise: (entry: unknown) => Fields): Promise<ChangeView> =>
    told(
      manager.change(async (draft) => {
        planner.installed(id);
        await draft.edit<Fields>('models.yaml', {}, (all) => ({ ...all, [id]: revise(own(all, id)) }));
      }),
    );
  const editHardware = (revise: (choices: Fields) => Fields): Promise<ChangeView> =>
    told(manager.change((draft) => draft.edit('hardware.yaml', {}, revise)));

  errands.handle(NODE.models, async () => models());
  errands.handle(NODE.setModel, ({ id, settings }) => editModel(id, () => settings));
  errands.handle(NODE.patchModel, ({ id, patch }) => editModel(id, (entry) => mergePatch(entry, patch)));
  errands.handle(NODE.deleteModel, ({ id, files }) => told(deleteModel(manager, id, files)));
  errands.handle(NODE.gpus, async () => viewGpus(planner));
  errands.handle(NODE.hardware, async () => planner.plan.hardware);
  errands.handle(NODE.setHardware, (choices) => editHardware(() => choices));
  errands.handle(NODE.patchHardware, (patch) => editHardware((choices) => mergePatch(choices, patch)));
  errands.handle(NODE.apply, async () => {
    planner.machine = await detectMachine(programs.llamaServer, programs.env, planner.machine.vendors);
    return told(manager.change());
  });

  errands.handle(NODE.downloads, async () => downloads.list());
  errands.handle(NODE.pull, (source) => downloads.pull(source));
  errands.handle(NODE.cancelPull, (id) => downloads.cancel(id));
  errands.handle(NODE.token, () => token.view());
  errands.handle(NODE.sealingKey, () => token.sealingKey());
  errands.handle(NODE.setToken, ({ sealed }) => token.set(sealed));

  errands.handle(NODE.startTuning, async (order) => tuner.start(order));
  errands.handle(NODE.tuning, async ({ id, kind }) => tuner.view(id, kind));
  errands.handle(NODE.cancelTuning, ({ id, kind }) => tuner.cancel(id, kind));
  errands.handle(NODE.applyTuning, async (id) => told(tuner.apply(id)));
}
