import type { Config } from './config.ts';
import { own } from './own.ts';
import type { Profile } from './schemas/profiles.ts';

export function isProviderRoute(route: string, config: Config): boolean {
  const [provider = '', model] = route.split('/');
  return Boolean(model && own(config.providers, provider)) && !config.models.some(({ id }) => id === route);
}

/** The provider routes that a profile names: those of its rules, then those of its fallback. */
export function providerRoutes({ rules, fallback }: Profile, config: Config): string[] {
  return [...rules.map(({ route }) => route), ...fallback].filter((route) => isProviderRoute(route, config));
}

/** Where a profile's quality dial sends the requests that need a provider. */
export function dialRoute(profile: Profile, config: Config): string | undefined {
  return providerRoutes(profile, config)[0] ?? config.calibration.compare;
}
