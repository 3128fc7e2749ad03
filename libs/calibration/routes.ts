import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import { providerRoutes } from '../config/provider-routes.ts';
import { strongestRoute } from '../pricing/strongest.ts';
import { modelTerms } from '../pricing/terms.ts';
import type { Price } from '../pricing/types.ts';

export function priceOf(route: string, config: Config): Price | undefined {
  const [provider = '', ...model] = route.split('/');
  return own(config.providers, provider) && modelTerms(config, provider, model.join('/')).price;
}

/** By default the dearest model that providers.yaml lists, else the dearest that a profile names. */
export function judgeRoute(config: Config): string | undefined {
  return config.calibration.judge ?? (strongestRoute({ ...config, profiles: {} }) ?? strongestRoute(config))?.route;
}

/** The provider that a profile's local answers are held against. */
export function compareRoute(profileName: string, config: Config): string | undefined {
  const profile = own(config.profiles, profileName);
  return config.calibration.compare ?? (profile && providerRoutes(profile, config)[0]) ?? judgeRoute(config);
}
