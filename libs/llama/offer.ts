import type { Config } from '../config/config.ts';
import type { NodeSettings } from '../config/settings.ts';
import type { FleetView } from '../routing/types.ts';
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

export type OfferedModel = ServedModel & { slots: number };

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
    const configured = node.slots ?? config?.models.find(({ id }) => id === model.id)?.slots;
    const slots = configured ?? Math.min(model.slots ?? ASSUMED_SLOTS[facts.kind], ceiling);
    return { ...model, slots, starter: node.starter };
  });
}

function hasRealUpstream(config: Config | undefined, fleet: FleetView): boolean {
  return Object.keys(config?.providers ?? {}).length > 0 || [...fleet.models.values()].some(({ starter }) => !starter);
}
