import type { Profile, Rule } from '../config/schemas/profiles.ts';
import { TIER_ROUTE } from '../config/tier-routes.ts';
import { type Condition, compileConditions } from './conditions.ts';
import { rulesWithDial } from './dial.ts';
import { perConfig } from './per-config.ts';

export interface CompiledRule extends Rule {
  conditions: readonly Condition[];
}

export interface CompiledProfile extends Omit<Profile, 'rules'> {
  name: string;
  rules: readonly CompiledRule[];
  testsLabels: boolean;
  usesForecast: boolean;
  usesTiers: boolean;
}

function compileProfile(name: string, profile: Profile): CompiledProfile {
  return {
    ...profile,
    name,
    rules: profile.rules.map(({ name, when, route }) => ({ name, when, route, conditions: compileConditions(when) })),
    usesTiers: profile.rules.some(({ route }) => route === TIER_ROUTE),
    usesForecast: profile.rules.some(({ when }) => when.needs_provider !== undefined),
    testsLabels: profile.rules.some(({ when }) => (when.task ?? when.difficulty ?? when.needs_provider) !== undefined),
  };
}

/** The profiles by the model names that ask for them: `auto:<name>`, and `auto` for the one of that name. */
export const profilesOf = perConfig((config) => {
  const profiles = new Map<string, CompiledProfile>();
  for (const [name, profile] of Object.entries(config.profiles)) {
    const compiled = compileProfile(name, { ...profile, rules: rulesWithDial(profile, config) });
    profiles.set(`auto:${name}`, compiled);
    if (name === 'auto') profiles.set(name, compiled);
  }
  return profiles;
});
