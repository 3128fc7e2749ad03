import type { ModelSettings, Sampling } from '../../config/schemas/model-settings.ts';
import type { Device } from '../hardware/machine.ts';
import { isEmbedding, type Subject, ubatchOf } from './fit.ts';
import { FIELD_FLAGS, type Field } from './flag-names.ts';
import type { Placement } from './placement.ts';
import { presetsOf } from './presets.ts';

const DEFAULT_BATCH = 2048;

type Values = Partial<Record<Field, string | number>>;

function placementValues(settings: ModelSettings, { gpus, shares, fit }: Placement, selected: Device[]): Values {
  const spans = gpus.length > 1;
  const shown = (type: string, given?: string): string | undefined => given ?? (type === 'f16' ? undefined : type);
  return {
    layout: gpus.map((at) => selected[at]?.id).join() || 'none',
    split_mode: spans ? (settings.split_mode ?? 'layer') : gpus.length === 1 ? 'none' : undefined,
    tensor_split: spans ? shares.map((share) => Number(share.toFixed(3))).join() : undefined,
    ctx_size: fit.ctx_size,
    'kv_cache.type_k': shown(fit.type_k, settings.kv_cache?.type_k),
    'kv_cache.type_v': shown(fit.type_v, settings.kv_cache?.type_v),
  };
}

function batchValues(launch: Launch): Values {
  const ubatch = ubatchOf(launch, launch.contextTokens);
  // llama.cpp silently cuts the physical batch down to the logical one.
  return { ubatch, batch: launch.settings.batch ?? (ubatch && ubatch > DEFAULT_BATCH ? ubatch : undefined) };
}

function answeringValues(subject: Subject): Values {
  const { sampling = {}, preset = 'general', reasoning } = subject.settings;
  const base: Sampling = isEmbedding(subject) ? {} : presetsOf(subject.facts)[preset];
  const given = [base, sampling].flatMap((values) => Object.entries(values).filter(([, value]) => value !== undefined));
  const effort = reasoning?.var === 'reasoning_effort' ? reasoning.value : reasoning?.value === 'on';
  return {
    ...Object.fromEntries(given.map(([name, value]) => [`sampling.${name}`, value])),
    reasoning: reasoning && JSON.stringify({ [reasoning.var]: effort }),
  };
}

export interface Launch extends Subject {
  id: string;
  path: string;
  draftPath?: string;
  placement: Placement;
  contextTokens?: number;
}

/** llama-server's arguments for a model, less its address. */
export function serverArguments(launch: Launch, selected: Device[]): string[] {
  const { parallel, speculative = {}, moe = {}, args = [] } = launch.settings;
  const values: Values = {
    ...placementValues(launch.settings, launch.placement, selected),
    parallel,
    ...batchValues(launch),
    ...answeringValues(launch),
    'speculative.types': speculative.types?.join(),
    'speculative.draft_model': launch.draftPath,
    'speculative.draft_max': speculative.draft_max,
    'speculative.draft_min': speculative.draft_min,
    'speculative.ngram_mod_min': speculative.ngram_mod_min,
    'speculative.ngram_mod_max': speculative.ngram_mod_max,
    'moe.cpu_layers': moe.cpu_layers === -1 ? undefined : moe.cpu_layers,
    'moe.cache_mib': moe.cache_mib,
  };
  return [
    ...['--model', launch.path, '--alias', launch.id],
    ...Object.entries(values).flatMap(([field, value]) =>
      value === undefined ? [] : [FIELD_FLAGS[field as Field][0], String(value)],
    ),
    // Left alone, a draft model spreads over every GPU of the machine.
    ...(launch.draftPath ? ['--device-draft', String(values.layout)] : []),
    ...(moe.cpu_layers === -1 ? ['--cpu-moe'] : []),
    ...(isEmbedding(launch) ? ['--embedding'] : []),
    ...args,
  ];
}
