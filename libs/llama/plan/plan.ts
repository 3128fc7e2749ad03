import { type ConfigIssue, type Fault, toIssue } from '../../config/issue.ts';
import type { NodeFiles } from '../../config/node-files.ts';
import { own } from '../../config/own.ts';
import type { Backend, HardwareSettings } from '../../config/schemas/hardware.ts';
import type { InstalledModel } from '../gguf/library.ts';
import { gpusOf, type Machine, usableBackends } from '../hardware/machine.ts';
import { DEFAULT_SLOTS } from '../probe-command.ts';
import { known } from '../probe-replies.ts';
import type { ServedModel } from '../server-facts.ts';
import { checkFlags, checkModel } from './checks.ts';
import { isEmbedding, type Subject } from './fit.ts';
import { serverArguments } from './flags.ts';
import { type Placement, place, type Site } from './placement.ts';
import { presetsOf } from './presets.ts';

export interface PlannedModel extends Placement {
  args: string[];
  /** Of its files. */
  stamp: string;
  /** What the fleet is told. */
  served: Omit<ServedModel, 'loaded'> & { slots: number };
}

/** How a node runs its models. */
export interface NodePlan {
  hardware: Required<HardwareSettings> & { backend: Backend };
  /** Without those that have a fault. */
  models: PlannedModel[];
  faults: ConfigIssue[];
  /** What works, but perhaps not as meant. */
  warnings: string[];
}

const gib = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(1)} GiB`;

function chooseHardware(settings: HardwareSettings, machine: Machine, faults: Fault[]): NodePlan['hardware'] {
  const usable = usableBackends(machine);
  const backend = usable.find((name) => name === settings.backend) ?? usable[0] ?? 'cpu';
  if (settings.backend && settings.backend !== backend) {
    const fix = `choose ${usable.join(' or ')}, or install a llama.cpp that is built for it`;
    faults.push({ path: ['backend'], cause: `llama-server finds no GPU for ${settings.backend}`, fix });
  }
  const count = gpusOf(machine, backend).length;
  const gpus = (settings.gpus ?? []).filter((index) => index < count);
  // A choice of GPUs may stay in the file while the CPU is tried.
  if (gpus.length < (settings.gpus?.length ?? 0) && settings.backend !== 'cpu') {
    faults.push({ path: ['gpus'], cause: `${count} detected`, fix: 'give the indexes of detected GPUs, from 0' });
  }
  return { backend, gpus: gpus.length > 0 || count === 0 ? gpus : [0], layout: settings.layout ?? 'span' };
}

function served(id: string, subject: Subject, { fit }: Placement): PlannedModel['served'] {
  const { facts, settings } = subject;
  const embedding = isEmbedding(subject);
  const shares = settings.parallel ?? 1;
  // llama-server gives no slot more than the model was trained for, unless `args` stretch that.
  const stretched = settings.args?.some((word) => /^--(rope|yarn|override)[-_]/.test(word));
  const ceiling = (stretched ? undefined : facts.nativeTokens) ?? Infinity;
  return known({
    id,
    context: fit.ctx_size && Math.min(Math.floor(fit.ctx_size / shares), ceiling),
    embedding,
    presets: embedding ? undefined : presetsOf(facts),
    slots: settings.parallel ?? DEFAULT_SLOTS,
    poolTokens: settings.parallel ? undefined : fit.ctx_size,
    unlisted: settings.hidden,
  });
}

function warningsOf(plan: Omit<NodePlan, 'warnings'>, machine: Machine, absent: string[]): string[] {
  const warnings = absent.map((id) => `models.yaml has settings for ${id}, which is not installed`);
  if (machine.devices.length === 0 && machine.vendors.length > 0) {
    warnings.push(
      `llama-server cannot use this machine's ${machine.vendors.join(' and ')} graphics, so models run on the CPU; ` +
        'install the driver and a llama.cpp that is built for it',
    );
  }
  for (const { served, fit } of plan.models) {
    if (fit.room_bytes === undefined || fit.need_bytes <= fit.room_bytes) continue;
    warnings.push(
      `${served.id} needs about ${gib(fit.need_bytes)} and has ${gib(fit.room_bytes)}, so it may be slow or fail to load`,
    );
  }
  return warnings;
}

export function planNode(files: NodeFiles, installed: readonly InstalledModel[], machine: Machine): NodePlan {
  const hardwareFaults: Fault[] = [];
  const hardware = chooseHardware(files.hardware, machine, hardwareFaults);
  const detected = gpusOf(machine, hardware.backend);
  const gpus = hardware.gpus.flatMap((index) => detected[index] ?? []);
  const site: Site = { gpus, layout: hardware.layout ?? 'span', memoryBytes: machine.memoryBytes };

  const modelFaults: Fault[] = [];
  const isSound = (found: Fault[]): boolean => {
    modelFaults.push(...found);
    return found.length === 0;
  };
  const subjects = installed.flatMap((model) => {
    const settings = own(files.models, model.id) ?? {};
    const draft = installed.find(({ id }) => id === settings.speculative?.draft_model);
    const subject = { ...model, settings, path: model.paths[0] ?? '', draft: draft?.facts, draftPath: draft?.paths[0] };
    return isSound(checkModel(model, settings, installed, gpus.length)) ? [subject] : [];
  });
  const models = [...place(subjects, site)].flatMap(([subject, placement]): PlannedModel[] => {
    const offer = served(subject.id, subject, placement);
    const args = serverArguments({ ...subject, placement, contextTokens: offer.context }, gpus);
    const planned = { ...placement, args, stamp: subject.stamp, served: offer };
    return isSound(checkFlags(subject.id, args, machine.flags)) ? [planned] : [];
  });

  const faults = [
    ...hardwareFaults.map((fault) => toIssue('hardware.yaml', undefined, fault)),
    // A model's id is the name of a file, so it is shown even where it looks like a key.
    ...modelFaults.map(({ path, cause, fix }) => ({ file: 'models.yaml', field: path.join('.'), cause, fix })),
  ];
  const plan = { hardware, models: models.sort((a, b) => (a.served.id < b.served.id ? -1 : 1)), faults };
  const absent = Object.keys(files.models).filter((id) => !installed.some((model) => model.id === id));
  return { ...plan, warnings: warningsOf(plan, machine, absent) };
}
