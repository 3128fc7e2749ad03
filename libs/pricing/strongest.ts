import type { Config } from '../config/config.ts';
import { modelTerms } from './terms.ts';
import type { Price } from './types.ts';

/** The yardstick of a saving: of the provider routes that the configuration names, the one whose output is dearest. */
export function strongestRoute(config: Config): { route: string; price: Price } | undefined {
  const routed = Object.values(config.profiles).flatMap(({ rules, fallback }) => [
    ...rules.map(({ route }) => route),
    ...fallback,
  ]);
  const listed = Object.entries(config.providers).flatMap(([name, { models, prices }]) =>
    [...models, ...Object.keys(prices)].map((model) => `${name}/${model}`),
  );
  const dearest = (routes: readonly string[]): { route: string; price: Price } | undefined =>
    routes
      .flatMap((route) => {
        const [provider = '', ...model] = route.split('/');
        const { price } = modelTerms(config, provider, model.join('/'));
        return price ? [{ route, price }] : [];
      })
      .sort((a, b) => b.price.output - a.price.output)[0];
  // A model that is merely listed would flatter the saving, so it counts only where no profile names a provider.
  return dearest(routed) ?? dearest([...listed, ...Object.values(config.aliases)]);
}
