import type { Config } from '../config/config.ts';
import { listsModel } from '../config/lists-model.ts';
import { own } from '../config/own.ts';
import { TIER_ROUTE } from '../config/tier-routes.ts';
import { type Condition, type Features, featuresOf } from './conditions.ts';
import { configuredDestination, type Destination, localDestination, withoutLocalPrefix } from './destination.ts';
import type { Candidate, Objection, Situation } from './filters.ts';
import { findLocalModel, type KnownModel, unseenModels } from './local-models.ts';
import { privacyBar } from './privacy.ts';
import type { CompiledProfile, CompiledRule } from './profiles.ts';
import { fleetTiersOf } from './tier-route.ts';
import type { FleetView } from './types.ts';

/** How one rule fared. */
export interface RuleVerdict {
  name: string;
  route: string;
  matched: boolean;
  reason: string;
}

/** What a profile asks for, before the hard filters. */
export interface Choice {
  rule: string;
  features: Features;
  /** In order of preference, each route once. */
  candidates: Candidate[];
  /** The profile's local model; absent if that is `*` and there is no chat model. */
  local?: Destination;
  /** Routes that the profile names but that never became candidates. */
  passedOver: Objection[];
}

function noLocalModel(fleet: FleetView): Objection {
  const reason =
    unseenModels(fleet) ??
    'no node serves a chat model. Give the URL of a local server in TURNOUT_LLAMA_SWAP_URL, or route to a provider ' +
      'in profiles.yaml and give the client policy: hybrid in clients.yaml';
  return { route: 'local', cause: 'no_local_model', reason };
}

/** A rule for secrets lets them out only where the operator certainly meant a provider. */
function liftsSecrets({ when, route }: CompiledRule, destination: Destination | undefined, config: Config): boolean {
  if (when.sensitive !== true || !destination || route === TIER_ROUTE) return false;
  const { provider, model } = destination.route;
  const settings = provider === undefined ? undefined : own(config.providers, provider);
  return settings !== undefined && listsModel(settings, model);
}

type Resolve = (name: string) => Destination | undefined;

/** Where the routes that a profile names lead. `model` is its local model, which is also what `tier` means until a tier has been picked. */
export function resolverOf(model: KnownModel | undefined, config: Config, fleet: FleetView, tier?: string): Resolve {
  const local = model && localDestination(model);
  const tierRoute = (tier !== undefined && fleetTiersOf(config).routes.get(tier)) || 'local';
  return (written) => {
    const name = written === TIER_ROUTE ? tierRoute : written;
    return name === 'local' ? local : configuredDestination(name, config, fleet);
  };
}

function firstUnmet({ conditions }: CompiledRule, features: Features): Condition | undefined {
  for (const condition of conditions) if (!condition.holds(features)) return condition;
  return undefined;
}

/** The route of an earlier request, if the profile could give it to this client. */
function earlierDestination(
  profile: CompiledProfile,
  { client, config }: Situation,
  earlier: string | undefined,
  resolve: Resolve,
): Destination | undefined {
  if (!earlier) return undefined;
  const model = withoutLocalPrefix(earlier);
  const leadsThere = (name: string): boolean =>
    (name === 'local' || name.includes(model)) && resolve(name)?.route.id === earlier;
  const ofRules = profile.rules
    .filter(({ when }) => when.clients?.includes(client.name) ?? true)
    .flatMap(({ route }) => (route === TIER_ROUTE ? [...fleetTiersOf(config).routes.values()] : route));
  const name = ['local', ...profile.fallback, ...ofRules].find(leadsThere);
  return name === undefined ? undefined : resolve(name);
}

/** Runs a profile's rules. If `verdicts` is given, it receives one for each rule that ran. */
export function followProfile(profile: CompiledProfile, situation: Situation, verdicts?: RuleVerdict[]): Choice {
  const { envelope, client, config, fleet } = situation;
  const model = findLocalModel(profile.local_model, config, fleet);
  const resolve = resolverOf(model, config, fleet, envelope.tier?.tier);
  const local = resolve('local');
  const features = featuresOf(envelope, model, profile.quality);
  const passedOver: Objection[] = [];

  const matched = profile.rules.find((rule) => {
    const { name, route } = rule;
    const unmet = firstUnmet(rule, features);
    if (unmet) {
      verdicts?.push({ name, route, matched: false, reason: unmet.objection(features) });
      return false;
    }
    const destination = resolve(route);
    const bar = privacyBar(envelope, client, liftsSecrets(rule, destination, config));
    const barred = bar !== undefined && destination?.route.provider !== undefined;
    if (barred) passedOver.push({ route, cause: 'provider_forbidden', reason: bar });
    verdicts?.push({ name, route, matched: !barred, reason: barred ? bar : 'every condition holds' });
    return !barred;
  });

  const chosen = resolve(matched?.route ?? 'local');
  const isSecretRule = matched?.when.sensitive === true;
  const wanted: (Candidate | undefined)[] = [
    chosen && matched && liftsSecrets(matched, chosen, config) ? { ...chosen, secretsLifted: true } : chosen,
    ...profile.fallback.map(resolve),
  ];
  // Where the operator has said where secrets go, that comes before keeping a tool loop in one place.
  const loopRoute = envelope.facts.inToolLoop && !isSecretRule ? envelope.loopRoute : undefined;
  const loop = earlierDestination(profile, situation, loopRoute, resolve);
  if (loop && loop.route.id !== chosen?.route.id) wanted.unshift(loop);
  const storing = earlierDestination(profile, situation, envelope.storedAt, resolve);
  if (storing) wanted.push(storing);

  const candidates: Candidate[] = [];
  for (const candidate of wanted) {
    if (!candidate) passedOver.unshift(noLocalModel(fleet));
    else if (!candidates.some(({ route }) => route.id === candidate.route.id)) candidates.push(candidate);
  }
  return { rule: matched?.name ?? 'no rule matched', features, candidates, local, passedOver };
}
