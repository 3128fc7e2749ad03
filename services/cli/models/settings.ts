import { Command } from 'commander';
import { stringify } from 'yaml';
import { shellWord } from '../../../libs/common/shell-word.ts';
import type { HardwareSettings } from '../../../libs/config/schemas/hardware.ts';
import type { ChangeView, GpusView, ModelsView } from '../../../libs/llama/views.ts';
import { formatSize } from '../../../libs/setup/download.ts';
import { show, table } from '../system/output.ts';
import { readAssignments } from './assignments.ts';
import { callNode, modelPath, type NodeFlags, withNodeOptions } from './node-client.ts';

function notes({ issues, applying }: ModelsView): string[] {
  const waiting = applying ? ['A change applies once the node has finished its calls.'] : [];
  return [...issues.map((issue) => `Issue: ${issue}`), ...waiting];
}

function modelsInWords(view: ModelsView): string {
  const rows = view.models.map(({ id, state, bytes, context, slots, gpus, fit }) => [
    ...[id, state, formatSize(bytes), context, slots],
    ...[gpus && (gpus.join() || 'cpu'), fit && `${fit.type_k}/${fit.type_v}`],
  ]);
  const none = `The node ${view.node} has no models. Get one with: turnout models pull OWNER/REPO:QUANTIZATION`;
  const listing =
    rows.length > 0 ? table(['MODEL', 'STATE', 'SIZE', 'CONTEXT', 'SLOTS', 'GPUS', 'KV CACHE'], rows) : none;
  return [listing, ...notes(view)].join('\n');
}

async function findModel(flags: NodeFlags, id: string): Promise<ModelsView['models'][number]> {
  const { models } = await callNode<ModelsView>(flags, 'GET', '/models');
  const model = models.find((candidate) => candidate.id === id);
  if (!model) throw new Error('The node has no model with that id. `turnout models list` shows those that it has.');
  return model;
}

async function hardware(words: string[], flags: NodeFlags): Promise<void> {
  if (words.length > 0) {
    const changed = await callNode<ChangeView>(flags, 'PATCH', '/hardware', readAssignments(words));
    return show(flags, changed, modelsInWords);
  }
  const detected = await callNode<GpusView>(flags, 'GET', '/gpus');
  const { backend, layout } = await callNode<HardwareSettings>(flags, 'GET', '/hardware');
  show(flags, { backend, layout, ...detected }, ({ backends, gpus }) => {
    const rows = gpus.map((gpu) => [gpu.index, gpu.name, formatSize(gpu.memory_bytes), gpu.selected ? 'yes' : 'no']);
    const listing = rows.length > 0 ? table(['GPU', 'NAME', 'MEMORY', 'SELECTED'], rows) : 'No GPU is in use.';
    return `Backend: ${backend} (of ${backends.join(', ')}). Layout: ${layout}.\n${listing}`;
  });
}

export function settingsCommands(): Command[] {
  return [
    withNodeOptions(new Command('list'))
      .description("list a node's models")
      .action(async (flags: NodeFlags) =>
        show(flags, await callNode<ModelsView>(flags, 'GET', '/models'), modelsInWords),
      ),
    withNodeOptions(new Command('show'))
      .description("show a model's facts, settings and flags")
      .argument('<id>')
      .action(async (id: string, flags: NodeFlags) =>
        show(flags, await findModel(flags, id), ({ args, ...model }) =>
          `${stringify(model)}${args ? `\nllama-server ${args.map(shellWord).join(' ')}` : ''}`.trimEnd(),
        ),
      ),
    withNodeOptions(new Command('set'))
      .description("change some of a model's settings")
      .argument('<id>')
      .argument('<field=value...>', 'such as parallel=2 kv_cache.type_k=q8_0; an empty value removes the field')
      .action(async (id: string, words: string[], flags: NodeFlags) => {
        show(flags, await callNode<ModelsView>(flags, 'PATCH', modelPath(id), readAssignments(words)), modelsInWords);
      }),
    withNodeOptions(new Command('remove'))
      .description("delete a model's files and settings")
      .argument('<id>')
      .action(async (id: string, flags: NodeFlags) =>
        show(flags, await callNode<ModelsView>(flags, 'DELETE', `${modelPath(id)}?files=true`), modelsInWords),
      ),
    withNodeOptions(new Command('hardware'))
      .description("show a node's GPUs, or change how it uses them")
      .argument('[field=value...]', 'such as gpus=0,1 layout=pin')
      .action(hardware),
  ];
}
