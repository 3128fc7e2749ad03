import type { Config } from '../config/config.ts';
import { dialRoute } from '../config/provider-routes.ts';
import type { Profile, Rule } from '../config/schemas/profiles.ts';

/** Where a rule goes that is to come last and still run: before a final rule that takes every request. */
export function lastPlace(rules: readonly Rule[]): number {
  const last = rules.at(-1);
  return rules.length - Number(last !== undefined && Object.values(last.when).every((value) => value === undefined));
}

/** A profile's rules. A quality dial brings its own, unless the profile says what to do with `needs_provider`. */
export function rulesWithDial(profile: Profile, config: Config): Rule[] {
  const { rules, quality } = profile;
  const route = dialRoute(profile, config);
  if (quality === undefined || !route || rules.some(({ when }) => when.needs_provider !== undefined)) return rules;
  const name = `quality ${quality}`;
  const place = lastPlace(rules);
  return [
    ...rules.slice(0, place),
    { name, when: { needs_provider: true }, route },
    { name, when: { needs_provider: false }, route: 'local' },
    ...rules.slice(place),
  ];
}
