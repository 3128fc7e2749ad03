import { gpusOf } from '../hardware/machine.ts';
import type { Trial, Workload } from '../views.ts';
import { settingsOf, type Tuned } from './subject.ts';

const MAX_CANDIDATES = 6;

/** Fields that bear on speed alone. An advisor's `args` would be a stranger's words on a command line. */
const ADVISABLE = ['batch', 'ubatch', 'parallel', 'split_mode', 'tensor_split', 'moe', 'speculative'];

const advisable = (fields: object): Record<string, unknown> =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => ADVISABLE.includes(name)));

/** The question for an advisor. It holds facts of the hardware, the model and the measurements, and no path. */
export function advicePrompt(tuned: Tuned, workload: Workload, trials: readonly Trial[]): string {
  const { name, architecture, nativeTokens, experts, weightBytes, expertBytes } = tuned.model.facts;
  const facts = {
    backend: tuned.backend,
    gpus: gpusOf(tuned.machine, tuned.backend).filter((_, at) => (tuned.files.hardware.gpus ?? [0]).includes(at)),
    memoryBytes: tuned.machine.memoryBytes,
    model: { name, architecture, nativeTokens, experts, weightBytes, layers: expertBytes.length },
    settings: advisable(settingsOf(tuned)),
    workload,
    trials: trials.map(({ error, ...trial }) => ({ ...trial, failed: error !== undefined })),
  };
  return [
    "You tune llama.cpp's llama-server for speed. Below are the hardware, the model, and tokens a second so far.",
    `Suggest up to ${MAX_CANDIDATES} further changes to measure. Answer with only a JSON array of objects.`,
    'An object may have: batch and ubatch (32 to 65536), parallel (1 to 64), split_mode ("layer" or "row"),',
    'tensor_split (a number for each GPU), moe {cpu_layers, cache_mib}, speculative {types: ["draft-mtp"], draft_max}.',
    JSON.stringify(facts),
  ].join('\n');
}

/** The changes in an advisor's answer, which may have prose or a code fence around its JSON. */
export function readAdvice(answer: string): Record<string, unknown>[] {
  const json = answer.slice(Math.max(0, answer.search(/\[\s*[{\]]/)), answer.lastIndexOf(']') + 1);
  try {
    return (JSON.parse(json) as object[]).slice(0, MAX_CANDIDATES).map(advisable);
  } catch {
    throw new Error('Its answer is not a JSON list of settings.');
  }
}
