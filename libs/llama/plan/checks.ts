import type { Fault } from '../../config/issue.ts';
import type { ModelSettings } from '../../config/schemas/model-settings.ts';
import type { InstalledModel } from '../gguf/library.ts';
import type { ReasoningControl } from '../gguf/reasoning.ts';
import { fieldOf, flagOf } from './flag-names.ts';
import { pinnedGpu } from './placement.ts';

function reasoningFix(set: ModelSettings['reasoning'], { levels, toggle }: ReasoningControl): string | undefined {
  if (!set || set.var === toggle) return undefined;
  if (set.var === 'reasoning_effort' && (levels?.length === 0 || levels?.includes(set.value))) return undefined;
  const choices = [levels && `reasoning_effort (${levels.join(', ') || 'any level'})`, toggle && `${toggle} (on, off)`];
  return levels || toggle ? `set ${choices.filter(Boolean).join(' or ')}` : 'remove it, as the template has no control';
}

/** What is wrong with a model's settings, given its file, the other models and the number of selected GPUs. */
export function checkModel(
  { id, facts }: InstalledModel,
  { layout, tensor_split = [], moe, reasoning, speculative }: ModelSettings,
  installed: readonly InstalledModel[],
  gpuCount: number,
): Fault[] {
  const faults: Fault[] = [];
  const fault = (field: string, cause: string, fix: string): void =>
    void faults.push({ path: [id, ...field.split('.')], cause, fix });
  const selected = `${gpuCount} ${gpuCount === 1 ? 'GPU is' : 'GPUs are'} selected`;

  if ((pinnedGpu(layout) ?? -1) >= gpuCount) fault('layout', selected, 'name a selected GPU, counting from 0');
  if (tensor_split.length > gpuCount) fault('tensor_split', selected, 'give at most one value for each');
  if (moe?.cpu_layers && facts.experts === 0) fault('moe', 'the model has no experts', 'remove it');
  const fix = reasoningFix(reasoning, facts.reasoning);
  if (fix) fault('reasoning', "the model's chat template does not take this", fix);
  const draft = speculative?.draft_model;
  if (draft === id) fault('speculative.draft_model', 'a model cannot be its own draft', 'name a smaller model');
  else if (draft && !installed.some((model) => model.id === draft)) {
    fault('speculative.draft_model', 'no such model is installed', 'pull it, or name another');
  }
  return faults;
}

/** The flags, and kinds of speculative decoding, that llama-server's `--help` does not list. */
export function checkFlags(id: string, args: readonly string[], listed: ReadonlySet<string>): Fault[] {
  const needed = args.flatMap((word, at) => {
    const flag = word.includes('=') && word.startsWith('-') ? word : flagOf(word);
    if (args[at - 1] !== '--spec-type') return flag ? [{ flag, word: flag }] : [];
    return word.split(',').map((type) => ({ flag: '--spec-type', word: type }));
  });
  return needed
    .filter(({ word }) => !listed.has(word))
    .map(({ flag, word }) => ({
      path: [id, ...(fieldOf(flag) ?? 'args').split('.')],
      cause: `the installed llama-server lacks ${flag === word ? flag : `${flag} ${word}`}`,
      fix: flag.includes('=') ? 'give the flag and its value as two items' : 'remove it, or install a newer llama.cpp',
    }));
}
