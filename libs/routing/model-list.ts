import type { Config } from '../config/config.ts';
import type { Client } from '../config/schemas/clients.ts';
import { mayAskFor } from './allowed-models.ts';
import { findDestination } from './destination.ts';
import { findLocalModel } from './local-models.ts';
import type { FleetView } from './types.ts';

export interface ListedModel {
  id: string;
  object: 'model';
  created: number;
  owned_by: string;
}

/** The entries of `GET /v1/models`: local models, profiles, presets, aliases, then provider models if permitted. */
export function listModels(client: Client, config: Config, fleet: FleetView): ListedModel[] {
  const isHybrid = client.policy === 'hybrid';
  const owners = new Map<string, string>();
  const add = (id: string, owner: string): void => {
    if (!owners.has(id) && mayAskFor(client, id, config)) owners.set(id, owner);
  };

  const locals = [...fleet.models.keys(), ...config.models.map((entry) => entry.id)]
    .sort()
    .flatMap((id) => findLocalModel(id, config, fleet) ?? [])
    .filter((model) => !model.unlisted);
  for (const { id, starter } of locals) add(id, starter ? 'turnout-starter' : 'llama-swap');
  for (const name of Object.keys(config.profiles)) add(name === 'auto' ? name : `auto:${name}`, 'sibyl-router');
  for (const { id, presets = {} } of locals)
    for (const name of Object.keys(presets)) add(`${id}:${name}`, 'sibyl-preset');
  for (const [alias, target] of Object.entries(config.aliases)) {
    if (isHybrid || !findDestination(target, config, fleet)?.route.provider) add(alias, 'turnout-alias');
  }
  for (const [name, { models }] of isHybrid ? Object.entries(config.providers) : []) {
    for (const model of models) add(`${name}/${model}`, name);
  }
  return [...owners].map(([id, owned_by]) => ({ id, object: 'model', created: 0, owned_by }));
}
