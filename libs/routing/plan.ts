import type { Problem } from '../common/gateway-error.ts';
import type { Config } from '../config/config.ts';
import type { Protocol } from '../protocol/types.ts';
import { mayAskFor } from './allowed-models.ts';
import type { Features } from './conditions.ts';
import { applyFilters, type Candidate, type Objection, type Situation, toRefusal, toRemoval } from './filters.ts';
import { followProfile, type RuleVerdict } from './follow-profile.ts';
import { destinationNamed, profileNamed, unknownModel } from './model-name.ts';
import { perConfig } from './per-config.ts';
import type { CompiledProfile } from './profiles.ts';
import type { Envelope, FleetView, Plan } from './types.ts';

/** A plan with the workings that `explain` shows. */
export interface Decision {
  plan: Plan;
  candidates?: readonly Candidate[];
  features?: Features;
}

export const clientsOf = perConfig((config) => new Map(config.clients.map((client) => [client.name, client])));

/** Vectors and scores from different models cannot be mixed, so no profile may choose the model for them. */
const takesProfiles = (protocol: Protocol): boolean => protocol !== 'embeddings' && protocol !== 'other';

function refuse(refusal: Problem): Decision {
  return { plan: { routes: [], removed: [], refusal, localWaitMs: 0 } };
}

function filteredPlan(candidates: readonly Candidate[], passedOver: readonly Objection[], situation: Situation): Plan {
  const { routes, objections } = applyFilters(candidates, situation);
  for (const objection of passedOver) {
    if (!objections.some(({ route }) => route === objection.route)) objections.push(objection);
  }
  const plan: Plan = { routes, removed: objections.map(toRemoval), localWaitMs: 0 };
  if (routes.length === 0) plan.refusal = toRefusal(objections);
  if (situation.envelope.labels) plan.labels = situation.envelope.labels;
  if (situation.envelope.forecast) plan.forecast = situation.envelope.forecast;
  if (situation.envelope.findings.length > 0) plan.sensitive = true;
  return plan;
}

function decideByProfile(profile: CompiledProfile, situation: Situation, verdicts?: RuleVerdict[]): Decision {
  const { rule, features, candidates, local, passedOver } = followProfile(profile, situation, verdicts);
  const plan = filteredPlan(candidates, passedOver, situation);
  plan.profile = profile.name;
  plan.rule = rule;
  if (situation.envelope.tier) plan.tier = situation.envelope.tier;
  plan.localWaitMs = profile.local_wait_seconds * 1000;
  if (local && !plan.refusal && plan.routes.every((route) => route.provider)) {
    plan.whenSpent = applyFilters([local], situation).routes[0];
  }
  return { plan, candidates, features };
}

/** The one decision behind both `makePlan` and `explain`. */
export function decide(envelope: Envelope, config: Config, fleet: FleetView, verdicts?: RuleVerdict[]): Decision {
  const client = clientsOf(config).get(envelope.client);
  if (!client) return refuse({ status: 401, code: 'unknown_client', message: 'clients.yaml has no such client.' });
  const situation = { envelope, client, config, fleet };
  const { model, protocol } = envelope.facts;
  if (!mayAskFor(client, model, config)) {
    const message = `The client ${client.name} may not use this model. GET /v1/models lists those that it may.`;
    return refuse({ status: 403, code: 'model_not_allowed', param: 'model', message });
  }

  const profile = profileNamed(model, config);
  if (profile && takesProfiles(protocol)) return decideByProfile(profile, situation, verdicts);
  if (profile) {
    const message = 'A profile chooses among chat models, so this endpoint needs the name of a model.';
    return refuse({ status: 400, code: 'unsupported_request', param: 'model', message });
  }
  const named = destinationNamed(model, situation);
  if (!named) return refuse(unknownModel(model, situation));
  return { plan: filteredPlan([named], [], situation), candidates: [named] };
}

export function makePlan(envelope: Envelope, config: Config, fleet: FleetView): Plan {
  return decide(envelope, config, fleet).plan;
}

/** Whether the request asks for a profile that has a rule on task or difficulty, or on what is forecast from them. */
export function needsLabels({ facts }: Envelope, config: Config): boolean {
  return takesProfiles(facts.protocol) && profileNamed(facts.model, config)?.testsLabels === true;
}
