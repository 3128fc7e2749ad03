import { calibrates } from '../calibration/sample.ts';
import { modelTerms } from '../pricing/terms.ts';
import type { Config } from './config.ts';
import { type FieldPath, shown } from './issue.ts';
import { listsModel } from './lists-model.ts';
import { own } from './own.ts';
import { dialRoute, isProviderRoute } from './provider-routes.ts';
import { type FileReport, MAX_ISSUES } from './report.ts';
import type { Profile } from './schemas/profiles.ts';
import { didYouMean } from './suggest.ts';
import { TIER_ROUTE } from './tier-routes.ts';

interface Scope {
  config: Config;
  localIds: ReadonlySet<string>;
  clientNames: ReadonlySet<string>;
  report: FileReport;
}

function profileNamedBy(target: string): string | undefined {
  return target === 'auto' ? target : /^auto:(.*)$/.exec(target)?.[1];
}

function checkBareRoute(route: string, path: FieldPath, { config, localIds, report }: Scope): void {
  const warn = (cause: string, fix: string): void => report.warn({ path, cause, fix });
  if (own(config.providers, route)) {
    warn("a provider's name alone is taken as a local model", `write ${route}/<model>`);
    return;
  }
  if (route === '*' || route.includes(':')) return;
  const fix = didYouMean(
    route,
    ['local', 'auto', TIER_ROUTE, ...localIds],
    localIds.size > 0 ? 'make sure that a node serves it' : '',
  );
  if (fix) warn('taken as a local model that models.json does not list', fix);
}

/** Only a node knows every local id, and such an id may hold a slash, so an unknown name is never an error. */
function checkRoute(route: string, path: FieldPath, scope: Scope): void {
  const { config, localIds, report } = scope;
  if (route === 'local' || localIds.has(route)) return;
  if (route === TIER_ROUTE) {
    report.error({
      path,
      cause: 'only a rule can route by tier',
      fix: 'name a model, or write local/tier for a local one',
    });
    return;
  }
  if (profileNamedBy(route) !== undefined) {
    report.error({ path, cause: 'a profile is not a route', fix: 'use local, a local model id or <provider>/<model>' });
    return;
  }
  const [, prefix, model] = /^(.*?)\/(.*)$/.exec(route) ?? [];
  if (prefix === undefined) checkBareRoute(route, path, scope);
  else if (!model) report.error({ path, cause: 'names no model', fix: 'add the model after the slash' });
  else if (own(config.providers, prefix)) {
    if (modelTerms(config, prefix, model).price) return;
    report.warn({
      path,
      cause: 'has no price, so its spend is not counted and a client with a budget cannot use it',
      fix: `add the model to the prices of ${prefix} in providers.yaml`,
    });
  } else if (prefix !== 'local') {
    report.warn({
      path,
      cause: `no provider is named ${shown(prefix)}, so this is taken as a local model id`,
      fix: didYouMean(prefix, Object.keys(config.providers), 'add it to providers.yaml, or the model to models.json'),
    });
  }
}

function checkSecretRoute(route: string, path: FieldPath, { config, localIds, report }: Scope): void {
  const [, name = '', model] = /^(.*?)\/(.*)$/.exec(route) ?? [];
  const provider = own(config.providers, name);
  if (!provider || !model || localIds.has(route) || listsModel(provider, model)) return;
  report.warn({
    path,
    cause: `may be a local model's id, so secrets do not go to the provider ${name}`,
    fix: `write local/ before it, or add the model to the models of ${name} in providers.yaml`,
  });
}

function checkClientNames(names: readonly string[], path: FieldPath, { clientNames, report }: Scope): void {
  for (const [index, name] of names.entries()) {
    if (clientNames.has(name) || report.warnings.length === MAX_ISSUES) continue;
    const fix = didYouMean(name, clientNames, 'add it to clients.yaml or remove it here');
    report.warn({ path: [...path, index], cause: 'no client has this name', fix });
  }
}

function checkProfile(profile: Profile, path: FieldPath, scope: Scope): void {
  const { config, localIds, report } = scope;
  const [prefix = '', model] = profile.local_model.split('/');
  if (model !== undefined && own(config.providers, prefix) && !localIds.has(profile.local_model)) {
    report.warn({
      path: [...path, 'local_model'],
      cause: 'starts with the name of a provider, but is taken as a local model id',
      fix: 'name the provider in a rule instead',
    });
  }
  const saysWhere = profile.rules.some(({ when }) => when.needs_provider !== undefined);
  if (profile.quality !== undefined && !saysWhere && !dialRoute(profile, config)) {
    const fix = 'name one in a rule or in fallback, or set calibration.compare';
    report.error({ path: [...path, 'quality'], cause: 'the profile has no provider to send requests to', fix });
  }
  if (profile.quality !== undefined && !config.clients.some(calibrates)) {
    const fix = 'give a hybrid client calibrate: true in clients.yaml';
    report.warn({ path: [...path, 'quality'], cause: 'does nothing until there are outcomes to learn from', fix });
  }
  let caughtAll = false;
  for (const [index, { when, route }] of profile.rules.entries()) {
    const rulePath = [...path, 'rules', index];
    if (caughtAll) {
      report.warn({ path: rulePath, cause: 'never runs, as an earlier rule takes every request', fix: 'move it up' });
    }
    caughtAll ||= route === 'local' && Object.values(when).every((condition) => condition === undefined);
    if (route !== TIER_ROUTE) checkRoute(route, [...rulePath, 'route'], scope);
    if (when.sensitive) checkSecretRoute(route, [...rulePath, 'route'], scope);
    checkClientNames(when.clients ?? [], [...rulePath, 'when', 'clients'], scope);
  }
  for (const [index, route] of profile.fallback.entries()) checkRoute(route, [...path, 'fallback', index], scope);
}

/** Checks what profiles.yaml says about clients, providers, models and itself. */
export function checkProfiles(config: Config, report: FileReport): void {
  const scope: Scope = {
    config,
    localIds: new Set(config.models.map(({ id }) => id)),
    clientNames: new Set(config.clients.map(({ name }) => name)),
    report,
  };
  for (const [name, profile] of Object.entries(config.profiles)) checkProfile(profile, ['profiles', name], scope);
  const { judge, compare } = config.calibration;
  if (judge !== undefined && !own(config.aliases, judge) && judge.includes('/'))
    checkRoute(judge, ['calibration', 'judge'], scope);
  if (compare !== undefined && !isProviderRoute(compare, config)) {
    const fix = 'write <provider>/<model>, with a provider of providers.yaml';
    report.warn({ path: ['calibration', 'compare'], cause: 'is not a provider route, so nothing is compared', fix });
  }
  for (const [index, word] of config.sensitive_words.entries()) {
    if (!/^[“‘„].*[”’“]$/.test(word)) continue;
    report.error({
      path: ['sensitive_words', index],
      cause: 'its curly quotes would have to match too',
      fix: 'use straight quotes',
    });
  }
  for (const [name, target] of Object.entries(config.aliases)) {
    const path = ['aliases', name];
    const profile = profileNamedBy(target);
    if (target === 'local') {
      report.error({
        path,
        cause: 'local has a meaning only inside a profile',
        fix: 'name a local model or a profile',
      });
    } else if (profile === undefined) checkRoute(target, path, scope);
    else if (!own(config.profiles, profile)) {
      const fix = didYouMean(profile, Object.keys(config.profiles), 'add it under profiles');
      report.error({ path, cause: `no profile is named ${shown(profile)}`, fix });
    }
  }
}
