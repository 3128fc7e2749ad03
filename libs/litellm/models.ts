import { own } from '../config/own.ts';
import type { Additions } from '../config-writer/additions.ts';
import { type Fields, isFields } from '../config-writer/merge-patch.ts';
import type { Deployment } from './deployment.ts';
import type { Section } from './section.ts';

const MAX_STEM_CHARS = 26;

type Routing = Pick<Additions, 'providers' | 'keys' | 'profiles' | 'aliases'>;

/** The deployments that share a `model_name`. */
interface Group {
  routes: string[];
  embedding: boolean;
}

const modelNamedBy = (value: unknown): string => String(isFields(value) ? value.model : value);

/** Gives out names that Turnout accepts, each once. */
function namer(): (wanted: string) => string {
  const uses = new Map([
    ['auto', 1],
    ['local', 1],
  ]);
  const next = (wanted: string): string => {
    const stem =
      wanted
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-/, '')
        .slice(0, MAX_STEM_CHARS)
        .replace(/-$/, '') || 'model';
    const count = (uses.get(stem) ?? 0) + 1;
    uses.set(stem, count);
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (count > 1 && uses.has(name)) return next(stem);
    if (count > 1) uses.set(name, 1);
    return name;
  };
  return next;
}

/** Deployments with the same address, key and limits share a provider. Returns a function from one to its route. */
function providerMaker(routing: Routing): (deployment: Deployment) => string {
  const names = new Map<string, string>();
  const newName = namer();
  return ({ name: asked, provider, model, price }) => {
    if (!provider) return `local/${model}`;
    const { vendor, entry, key } = provider;
    const identity = JSON.stringify([entry, key]);
    const stem =
      model === '*' && asked.endsWith('/*')
        ? asked
        : entry.catalog
          ? vendor
          : new URL(String(entry.base_url)).hostname.replace(/^api\./, '');
    const name = names.get(identity) ?? newName(stem);
    names.set(identity, name);
    const settings: Fields = own(routing.providers, name) ?? {
      ...entry,
      catalog: entry.catalog === name ? undefined : entry.catalog,
    };
    routing.providers[name] = settings;
    if (key) routing.keys[name] = key;
    if (model !== '*') settings.models = [...new Set([settings.models ?? [], model].flat())];
    if (model !== '*' && price) settings.prices = { ...Object(settings.prices), [model]: price };
    return `${name}/${model}`;
  };
}

function readGroups(deployments: readonly Deployment[], routing: Routing, top: Section): Map<string, Group> {
  const routeOf = providerMaker(routing);
  const groups = new Map<string, Group>();
  // First, so that `anthropic/*` gets the provider of that name, with which callers' names work as they are.
  for (const deployment of deployments.filter(({ name }) => name.includes('*'))) {
    const route = deployment.model === '*' ? routeOf(deployment) : undefined;
    if (route === deployment.name) continue;
    top.lose(
      `a pattern is no alias. Callers must ask for ${route?.replace('*', 'MODEL') ?? 'a route'}`,
      `model ${deployment.name}`,
    );
  }
  for (const deployment of deployments
    .filter(({ name }) => !name.includes('*'))
    .sort((a, b) => a.order - b.order || 0)) {
    const group = groups.get(deployment.name) ?? { routes: [], embedding: deployment.embedding };
    groups.set(deployment.name, group);
    group.routes.push(routeOf(deployment));
  }
  return groups;
}

/** For each model name, or `*`, the names to fall back to. */
function readFallbacks(sections: readonly Section[], groups: ReadonlyMap<string, Group>): Map<string, string[]> {
  const fallbacks = new Map<string, string[]>();
  const add = (section: Section, field: string, from: string, to: unknown): void => {
    const names = [to].flat().map(modelNamedBy);
    for (const name of [from, ...names].filter((name) => name !== '*' && !groups.has(name))) {
      section.lose(`${name} is not a model that was carried`, field);
    }
    fallbacks.set(from, [...(fallbacks.get(from) ?? []), ...names]);
  };
  for (const section of sections) {
    for (const field of ['fallbacks', 'context_window_fallbacks']) {
      const listed = section.list(field);
      for (const entry of listed) {
        for (const [from, to] of isFields(entry) ? Object.entries(entry) : [['*', entry] as const])
          add(section, field, from, to);
      }
      if (field !== 'fallbacks' && listed.length > 0)
        section.change('they apply after any failure, not only a long prompt', field);
    }
    add(section, 'default_fallbacks', '*', section.list('default_fallbacks'));
  }
  return fallbacks;
}

function addAliases(section: Section, groups: ReadonlyMap<string, Group>, aliases: Map<string, string>): void {
  for (const field of ['model_group_alias', 'model_alias_map']) {
    for (const [name, value] of Object.entries(section.map(field))) {
      const target = modelNamedBy(value);
      if (groups.has(target) && /^\S+$/.test(name)) aliases.set(name, aliases.get(target) ?? target);
      else section.lose(`${name} has a space, or stands for no model that was carried`, field);
    }
  }
}

/** A name with one route becomes an alias. One with several becomes a profile, and an alias of that. */
export function convertModels(deployments: readonly Deployment[], top: Section, settings: readonly Section[]): Routing {
  const routing: Routing = { providers: {}, keys: {}, profiles: {}, aliases: {} };
  const groups = readGroups(deployments, routing, top);
  const fallbacks = readFallbacks(settings, groups);
  const aliases = new Map<string, string>();
  const newName = namer();
  for (const [name, group] of groups) {
    const others = (fallbacks.get(name) ?? fallbacks.get('*') ?? []).flatMap((other) => groups.get(other) ?? []);
    const alike = [group, ...others.filter(({ embedding }) => embedding === group.embedding)];
    const [route = '', ...fallback] = new Set(alike.flatMap(({ routes }) => routes));
    if (fallback.length > 0 && !group.embedding) {
      const profile = newName(name);
      routing.profiles[profile] = { local_model: '*', rules: [{ name: 'first choice', route }], fallback };
      aliases.set(name, `auto:${profile}`);
      if (group.routes.length > 1) top.change('its deployments are tried in order, not balanced', `model ${name}`);
    } else {
      if (fallback.length > 0) top.lose(`embeddings take one route, so only ${route} is used`, `model ${name}`);
      if (route !== name) aliases.set(name, route);
    }
  }
  for (const section of settings) addAliases(section, groups, aliases);
  return { ...routing, aliases: Object.fromEntries(aliases) };
}
