import type { Config } from '../config/config.ts';
import type { ModelEntry } from '../config/schemas/models.ts';
import { perConfig } from './per-config.ts';
import type { FleetView, LocalModel } from './types.ts';

/** A local model as the nodes and models.json together describe it. */
export interface KnownModel extends LocalModel {
  presets?: ModelEntry['presets'];
}

/** Stands for whichever chat model the fleet has. */
export const ANY_MODEL = '*';

/** What models.json lists, and each profile's `local_model`: these are local whether or not a node serves them now. */
const declaredOf = perConfig((config) => {
  const ids = Object.values(config.profiles).map((profile) => profile.local_model);
  const entries = [...ids.filter((id) => id !== ANY_MODEL).map((id) => ({ id })), ...config.models];
  return new Map<string, ModelEntry>(entries.map((entry) => [entry.id, entry]));
});

function servedModel(name: string, fleet: FleetView): LocalModel | undefined {
  const served = fleet.models.get(name);
  if (served) return served;
  for (const model of fleet.models.values()) if (model.aliases?.includes(name)) return model;
  return undefined;
}

export function findLocalModel(name: string, config: Config, fleet: FleetView): KnownModel | undefined {
  if (name === ANY_MODEL) return firstChatModel(config, fleet);
  const declared = declaredOf(config);
  const served = servedModel(name, fleet);
  const entry = (served && declared.get(served.id)) ?? declared.get(name);
  if (!entry) return served;
  return {
    id: served?.id ?? entry.id,
    loaded: served?.loaded ?? false,
    starter: served?.starter,
    unlisted: served?.unlisted,
    context: entry.context ?? served?.context,
    embedding: entry.embedding ?? served?.embedding,
    tools: entry.tools ?? served?.tools,
    images: entry.images ?? served?.images,
    presets: entry.presets ?? served?.presets,
  };
}

const rank = (model: LocalModel): number => (model.starter ? 2 : Number(model.unlisted === true));

/** The fleet's first chat model by name, with unlisted ones and then the starter last. Failing that, models.json's. */
function firstChatModel(config: Config, fleet: FleetView): KnownModel | undefined {
  const declared = declaredOf(config);
  let first: LocalModel | undefined;
  for (const model of fleet.models.values()) {
    if (declared.get(model.id)?.embedding ?? model.embedding) continue;
    if (!first || rank(model) < rank(first) || (rank(model) === rank(first) && model.id < first.id)) first = model;
  }
  const id = first?.id ?? config.models.find((entry) => !entry.embedding)?.id;
  return id === undefined || id === ANY_MODEL ? undefined : findLocalModel(id, config, fleet);
}

/** Why there may be local models that nobody knows of: a node's server has been down since the node started. */
export function unseenModels({ outages }: FleetView): string | undefined {
  const node = outages?.find(({ models }) => models.length === 0);
  return node && `the local server of node ${node.name} cannot be used: ${node.down}`;
}
