import type { Problem } from '../common/gateway-error.ts';
import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import { keyVariables } from '../config/provider-keys.ts';
import type { Client } from '../config/schemas/clients.ts';
import { obstacle } from '../protocol/obstacle.ts';
import { surchargeOn } from '../protocol/surcharges.ts';
import type { RequestFacts } from '../protocol/types.ts';
import { fitContext } from './context-fit.ts';
import type { Destination } from './destination.ts';
import { privacyBar } from './privacy.ts';
import type { Envelope, FleetView, Removal, Route } from './types.ts';

/** All that a decision depends on. */
export interface Situation {
  envelope: Envelope;
  client: Client;
  config: Config;
  fleet: FleetView;
}

/** A destination that a plan may hold, if the filters pass it. */
export interface Candidate extends Destination {
  /** A matching rule with `sensitive: true` names it. */
  secretsLifted?: boolean;
}

/** Each cause of a removal: its filter, and the refusal that it becomes when no route is left. */
const CAUSES = {
  provider_forbidden: { filter: 'privacy', status: 403 },
  unsupported_request: { filter: 'capability', status: 400 },
  context_length_exceeded: { filter: 'capability', status: 400 },
  provider_key_missing: { filter: 'availability', status: 503 },
  no_local_model: { filter: 'availability', status: 503 },
  model_unpriced: { filter: 'price', status: 429 },
} as const;

export interface Objection {
  route: string;
  cause: keyof typeof CAUSES;
  reason: string;
}

export function lackOf(terms: Pick<Destination['terms'], 'images' | 'tools'>, facts: RequestFacts): string | undefined {
  if (facts.hasImages && terms.images === false) return 'the request has an image, and the model cannot read images';
  if (facts.hasTools && terms.tools === false) return 'the request has tools, and the model cannot call tools';
  return undefined;
}

function incapacity({ route, terms }: Destination, facts: RequestFacts): string | undefined {
  const barrier = obstacle(facts, route.dialect);
  if (barrier || facts.protocol === 'other') return barrier;
  if (facts.protocol === 'embeddings' && terms.embedding === false) return 'it is not an embedding model';
  if (facts.protocol !== 'embeddings' && terms.embedding) return 'it is an embedding model, for /v1/embeddings';
  return lackOf(terms, facts);
}

function missingKey(name: string, config: Config): string {
  const provider = own(config.providers, name);
  const places = [`keys/${name} in the configuration folder`, ...(provider ? keyVariables(name, provider) : [])];
  return `no executor has a key for ${name}. Put it in ${places.join(' or ')}; if the server needs none, write none`;
}

function missingPrice(
  { route, terms }: Destination,
  facts: RequestFacts,
): { what: string; advice: string } | undefined {
  if (!terms.price) return { what: 'it', advice: 'Add one under prices in providers.yaml' };
  const surcharge = surchargeOn(facts, route.dialect);
  if (!surcharge || surcharge.optional) return undefined;
  return { what: surcharge.what, advice: 'The provider bills it on top of the token prices, so leave it out' };
}

/** The first hard filter, other than context, that stops a candidate. */
function objectionTo(candidate: Candidate, { envelope, client, config, fleet }: Situation): Objection | undefined {
  const { id: route, provider } = candidate.route;
  const bar = provider && privacyBar(envelope, client, candidate.secretsLifted);
  if (bar) return { route, cause: 'provider_forbidden', reason: bar };
  const lack = incapacity(candidate, envelope.facts);
  if (lack) return { route, cause: 'unsupported_request', reason: lack };
  if (envelope.storedAt && !envelope.storedAt.startsWith(`${provider}/`)) {
    return {
      route,
      cause: 'unsupported_request',
      reason: `the request names an answer that ${envelope.storedAt} stored`,
    };
  }
  if (!provider) return undefined;

  if (!fleet.providers.has(provider)) {
    return { route, cause: 'provider_key_missing', reason: missingKey(provider, config) };
  }
  const unpriced = missingPrice(candidate, envelope.facts);
  if (unpriced && [client.budget, config.budget].some((budget) => Object.values(budget ?? {}).some(Boolean))) {
    const reason = `${unpriced.what} has no price, and a budget applies to the client ${client.name}. ${unpriced.advice}`;
    return { route, cause: 'model_unpriced', reason };
  }
  return undefined;
}

/**
 * The routes that pass every hard filter, in order, and the objections to the rest. A route whose context is in doubt
 * gives way to one that surely fits; without such a route it stays, and the upstream's real count decides.
 */
export function applyFilters(
  candidates: readonly Candidate[],
  situation: Situation,
): { routes: Route[]; objections: Objection[] } {
  const { facts } = situation.envelope;
  const judged = candidates.map((candidate) => ({
    candidate,
    objection: objectionTo(candidate, situation),
    fit: fitContext(facts, candidate.terms),
  }));
  const enough = judged.some(({ objection, fit }) => !objection && fit.verdict === 'fits') ? 'fits' : 'doubtful';

  const routes: Route[] = [];
  const objections: Objection[] = [];
  for (const { candidate, objection, fit } of judged) {
    const { route, terms } = candidate;
    if (objection) objections.push(objection);
    else if (fit.verdict === enough) {
      routes.push(fit.maxOutputTokens === undefined ? route : { ...route, maxOutputTokens: fit.maxOutputTokens });
    } else {
      const reason = `the prompt is too long: about ${facts.promptTokens} tokens, for a context of ${terms.context}`;
      objections.push({ route: route.id, cause: 'context_length_exceeded', reason });
    }
  }
  return { routes, objections };
}

export function toRemoval({ route, cause, reason }: Objection): Removal {
  return { route, filter: CAUSES[cause].filter, reason };
}

/** The first objection, which is to the route that was wanted most, sets the status. The message gives them all. */
export function toRefusal(objections: readonly Objection[]): Problem {
  const code = objections[0]?.cause ?? 'no_local_model';
  const routesByReason = new Map<string, string>();
  for (const { route, reason } of objections) {
    const earlier = routesByReason.get(reason);
    routesByReason.set(reason, earlier ? `${earlier} and ${route}` : route);
  }
  const message = [...routesByReason].map(([reason, routes]) => `Cannot use ${routes}: ${reason}.`).join(' ');
  const problem = { status: CAUSES[code].status, code, message };
  return code === 'model_unpriced' ? { ...problem, final: true } : problem;
}
