import type { Problem } from '../common/gateway-error.ts';
import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import { configuredDestination, type Destination, findDestination, splitPreset } from './destination.ts';
import type { Situation } from './filters.ts';
import { unseenModels } from './local-models.ts';
import { listModels } from './model-list.ts';
import { perConfig } from './per-config.ts';
import { type CompiledProfile, profilesOf } from './profiles.ts';

const SUGGESTED_NAMES = 12;
const QUOTED_CHARACTERS = 100;

/** The routes that the operator wrote. A client may ask for these even while no node serves them. */
const configuredNamesOf = perConfig((config) => {
  const routes = Object.values(config.profiles).flatMap(({ rules, fallback }) => [
    ...rules.map((rule) => rule.route),
    ...fallback,
  ]);
  return new Set(
    [...routes, ...Object.values(config.aliases)].filter((name) => !/^(?:local$|tier$|auto$|auto:)/.test(name)),
  );
});

const unalias = (name: string, config: Config): string => own(config.aliases, name) ?? name;
const isProfileName = (name: string): boolean => name === 'auto' || name.startsWith('auto:');

export function profileNamed(name: string, config: Config): CompiledProfile | undefined {
  return profilesOf(config).get(unalias(name, config));
}

export function destinationNamed(requested: string, { config, fleet }: Situation): Destination | undefined {
  const name = unalias(requested, config);
  return (configuredNamesOf(config).has(name) ? configuredDestination : findDestination)(name, config, fleet);
}

function whyUnknown(name: string, { config, fleet }: Situation): string {
  if (isProfileName(name)) return 'profiles.yaml has no such profile';
  const [model] = splitPreset(name, config, fleet) ?? [];
  if (model) return `${model.id} has no such preset (it has ${Object.keys(model.presets ?? {}).join(', ') || 'none'})`;
  return `no node serves it${name.includes('/') ? ', and it names no provider in providers.yaml with a model' : ''}`;
}

export function unknownModel(requested: string, situation: Situation): Problem {
  const { client, config, fleet } = situation;
  const ids = listModels(client, config, fleet).map((model) => model.id);
  const more = ids.length > SUGGESTED_NAMES ? ' and others that GET /v1/models lists' : '';
  const offer =
    ids.length > 0 ? `Available: ${ids.slice(0, SUGGESTED_NAMES).join(', ')}${more}.` : 'None is available.';
  const quoted = JSON.stringify(requested.slice(0, QUOTED_CHARACTERS));
  const name = unalias(requested, config);
  const outage = isProfileName(name) ? undefined : unseenModels(fleet);
  // A client gives up on a 404, and this model may be there in a moment.
  if (outage) return { status: 502, code: 'node_down', message: `No node serves ${quoted}, and ${outage}. ${offer}` };
  const message = `Unknown model ${quoted}: ${whyUnknown(name, situation)}. ${offer}`;
  return { status: 404, code: 'model_not_found', param: 'model', message };
}
