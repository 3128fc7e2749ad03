import type { Preset, Sampling } from '../../config/schemas/model-settings.ts';
import type { ModelFacts } from '../gguf/facts.ts';

type Values = Record<'temperature' | 'top_k' | 'top_p' | 'min_p', number>;

const LLAMA_CPP_DEFAULTS: Values = { temperature: 0.8, top_k: 40, top_p: 0.95, min_p: 0.05 };

/** What each family's makers recommend. */
const FAMILIES: readonly [prefix: string, sampling: Sampling][] = [
  ['qwen', { temperature: 0.6, top_k: 20, top_p: 0.95, min_p: 0 }],
  ['gemma', { temperature: 1, top_k: 64, top_p: 0.95, min_p: 0 }],
  ['deepseek', { temperature: 0.6, top_p: 0.95 }],
  ['llama', { temperature: 0.6, top_p: 0.9 }],
  ['mistral', { temperature: 0.15 }],
  ['devstral', { temperature: 0.15 }],
  ['magistral', { temperature: 0.15 }],
  ['gpt-oss', { temperature: 1, top_p: 1 }],
];

export function presetsOf({ name, architecture, sampling }: ModelFacts): Record<Preset, Values> {
  // The name goes first, because Mistral's models have the architecture `llama`.
  const [family, recommended] =
    [name, architecture].flatMap((text) => FAMILIES.filter(([prefix]) => text.toLowerCase().startsWith(prefix)))[0] ??
    [];
  const general = { ...LLAMA_CPP_DEFAULTS, ...recommended, ...sampling };
  if (family === 'gpt-oss') return { general, coding: general, agentic: general, writing: general };
  const { temperature, min_p } = general;
  const precise = { ...general, temperature: Math.min(temperature, 0.6) };
  const writing = { ...general, temperature: Math.max(temperature, 0.8), min_p: Math.max(min_p, 0.05) };
  return { general, coding: precise, agentic: precise, writing };
}
