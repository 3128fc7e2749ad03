import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import type { Provider } from '../config/schemas/providers.ts';
import { modelTerms } from '../pricing/terms.ts';
import type { ModelTerms } from '../pricing/types.ts';
import type { Dialect } from '../protocol/types.ts';
import { ANY_MODEL, findLocalModel, type KnownModel } from './local-models.ts';
import { perConfig } from './per-config.ts';
import type { FleetView, Route } from './types.ts';

/** A route, with what the filters need to know of its model. */
export interface Destination {
  route: Route;
  terms: ModelTerms & { embedding?: boolean };
  preset?: string;
}

const LOCAL_PREFIX = 'local/';
const LOCAL_DIALECT: Dialect = { kind: 'local' };

function dialectOf({ type, base_url, speaks }: Provider): Dialect {
  const isOpenAi = new URL(base_url).hostname === 'api.openai.com';
  const kind = type === 'anthropic' ? type : isOpenAi ? 'openai' : 'compatible';
  return speaks ? { kind, speaks } : { kind };
}

const dialectsOf = perConfig(
  (config) => new Map(Object.entries(config.providers).map(([name, provider]) => [name, dialectOf(provider)])),
);

export function localDestination(model: KnownModel): Destination {
  return { route: { id: LOCAL_PREFIX + model.id, model: model.id, dialect: LOCAL_DIALECT }, terms: model };
}

export function withoutLocalPrefix(name: string): string {
  return name.startsWith(LOCAL_PREFIX) ? name.slice(LOCAL_PREFIX.length) : name;
}

/** Reads `<model>:<preset>`, if the model is a known local one. */
export function splitPreset(name: string, config: Config, fleet: FleetView): [KnownModel, string] | undefined {
  const colon = name.lastIndexOf(':');
  const model = colon > 0 ? findLocalModel(name.slice(0, colon), config, fleet) : undefined;
  return model && [model, name.slice(colon + 1)];
}

function findLocal(name: string, config: Config, fleet: FleetView): Destination | undefined {
  const whole = findLocalModel(name, config, fleet);
  if (whole) return localDestination(whole);
  const [model, preset = ''] = splitPreset(name, config, fleet) ?? [];
  const sampling = own(model?.presets, preset);
  if (!model || !sampling) return undefined;
  return { route: { ...localDestination(model).route, sampling }, terms: model, preset };
}

/** Where a name leads, if it is a known local model, one of its presets or a model of a configured provider. */
export function findDestination(name: string, config: Config, fleet: FleetView): Destination | undefined {
  const local = findLocal(name, config, fleet);
  if (local) return local;
  if (name.startsWith(LOCAL_PREFIX)) return findLocal(withoutLocalPrefix(name), config, fleet);
  const slash = name.indexOf('/');
  const provider = name.slice(0, Math.max(slash, 0));
  const model = name.slice(slash + 1);
  const dialect = dialectsOf(config).get(provider);
  if (!dialect || !/^\S{1,256}$/.test(model)) return undefined;
  return { route: { id: name, provider, model, dialect }, terms: modelTerms(config, provider, model) };
}

/** The same for a name that the operator wrote: one that nobody knows is a local model whose node is away. */
export function configuredDestination(name: string, config: Config, fleet: FleetView): Destination | undefined {
  const found = findDestination(name, config, fleet);
  return found || name === ANY_MODEL ? found : localDestination({ id: withoutLocalPrefix(name), loaded: false });
}
