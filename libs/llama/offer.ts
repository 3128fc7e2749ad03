import type { Config } from '../config/config.ts';
import type { NodeSettings } from '../config/settings.ts';
import type { FleetView } from '../routing/types.ts';
import type { Offer } from '../scheduling/seat.ts';
import type { ServedModel, ServerFacts } from './server-facts.ts';

/** Where a server does not say. llama-server starts with 4 slots; the others batch or queue what they are sent. */
const ASSUMED_SLOTS: Record<ServerFacts['kind'], number> = {
  'llama-swap': 4,
  'llama-server': 4,
  ollama: 4,
  vllm: 128,
  compatible: 64,
};

/** llama-swap refuses more than this for one model, unless its own configuration says otherwise. */
const LLAMA_SWAP_LIMIT = 10;

/** llama-swap shows a model's command only once it runs. Until then its slots may share a pool as small as this. */
const UNSEEN_POOL_TOKENS = 4096;

export type OfferedModel = ServedModel & Offer;

/** The models that a node offers the fleet. The starter withdraws as soon as there is a real upstream. */
export function offeredModels(
  facts: ServerFacts,
  node: NodeSettings,
  config: Config | undefined,
  fleet: FleetView,
): OfferedModel[] {
  if (node.starter && hasRealUpstream(config, fleet)) return [];
  const ceiling = facts.kind === 'llama-swap' ? LLAMA_SWAP_LIMIT : Infinity;
  return facts.models.map((model) => {
    const entry = config?.models.find(({ id }) => id === model.id);
    const unseen = facts.kind === 'llama-swap' && !model.commandDigest && !model.loaded;
    return {
      ...model,
      slots: node.slots ?? entry?.slots ?? Math.min(model.slots ?? ASSUMED_SLOTS[facts.kind], ceiling),
      poolTokens: (entry?.pool_tokens ?? (unseen ? UNSEEN_POOL_TOKENS : model.poolTokens)) || undefined,
      loadMs: entry?.load_seconds && entry.load_seconds * 1000,
      loadsBeside: entry?.loads_beside ?? model.loadsBeside,
      starter: node.starter,
    };
  });
}

function hasRealUpstream(config: Config | undefined, fleet: FleetView): boolean {
  return Object.keys(config?.providers ?? {}).length > 0 || [...fleet.models.values()].some(({ starter }) => !starter);
}
