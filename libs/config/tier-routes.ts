import { SHIPPED_SPEC } from '../routing/tiers/shipped.ts';
import { requireSpec, type TierConfig } from '../routing/tiers/spec.ts';
import type { Config } from './config.ts';
import { listsModel } from './lists-model.ts';
import { own } from './own.ts';

/** The route of a rule that leaves the choice to router.json. */
export const TIER_ROUTE = 'tier';

let shipped: TierConfig | undefined;

export function tierConfigOf(config: Config): TierConfig {
  if (config.tiers) return config.tiers;
  shipped ??= { spec: requireSpec(SHIPPED_SPEC), examples: [] };
  return shipped;
}

export function usesTiers(config: Config): boolean {
  return Object.values(config.profiles).some(({ rules }) => rules.some(({ route }) => route === TIER_ROUTE));
}

/** The routes that a tier's model may stand for. More than one is an error of the configuration. */
export function routesOfModel(model: string, config: Config): [string, ...string[]] {
  const [prefix = ''] = model.split('/');
  const isRoute = prefix === 'local' || (prefix !== model && own(config.providers, prefix));
  if (isRoute || config.models.some(({ id }) => id === model)) return [model];
  const listing = Object.entries(config.providers).filter(([, provider]) => listsModel(provider, model));
  const byName = listing.filter(([, { models, prices }]) => models.includes(model) || own(prices, model));
  const [first = model, ...others] = (byName.length > 0 ? byName : listing).map(([name]) => `${name}/${model}`);
  return [first, ...others];
}
