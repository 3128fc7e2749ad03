import type { Labels } from '../classify/labels.ts';
import type { Config } from '../config/config.ts';
import { cost } from '../pricing/cost.ts';
import { toNanos, toUsd } from '../pricing/money.ts';
import type { Nanos } from '../pricing/types.ts';
import { ENDPOINTS } from '../protocol/endpoints.ts';
import type { Decision } from '../records/decision-log.ts';
import { assumedFleet, PLAIN_FACTS, UNNAMED_MODEL } from '../routing/dry-run.ts';
import { profileNamed } from '../routing/model-name.ts';
import { makePlan, needsLabels } from '../routing/plan.ts';
import type { Envelope, FleetView, LocalModel } from '../routing/types.ts';
import { priceOf } from './routes.ts';

const REFUSED = 'refused';
const SOME_SECRET = { detector: 'a detector', where: 'the request', fingerprint: '' };

export interface Change {
  from: string;
  to: string;
  /** The rule that would decide, or the code of the refusal. */
  reason?: string;
  requests: number;
  before_usd: number;
  after_usd: number;
}

export interface ReplayReport {
  requests: number;
  changed: number;
  before_usd: number;
  after_usd: number;
  /** Of all the requests, refused ones too, those whose first route is local. */
  before_local_share: number;
  after_local_share: number;
  /** The largest difference in spend comes first. */
  changes: Change[];
  /** Requests for which the log lacks a label, a tier or a forecast that the profile tests. */
  unsure: number;
  /** Requests that would go to a model without a price. */
  unpriced: number;
}

function envelopeOf(decision: Decision): Envelope {
  const { id, client, requested, endpoint, task, difficulty, tier, features = {} } = decision;
  const protocol = ENDPOINTS.get(endpoint) ?? 'other';
  const promptTokens = features.prompt_tokens ?? decision.prompt_tokens ?? 0;
  return {
    id,
    client,
    hint: features.hint ?? 'auto',
    findings: features.sensitive ? [SOME_SECRET] : [],
    labels: task === undefined ? undefined : ({ task, difficulty } as Labels),
    tier: tier === undefined ? undefined : ({ tier } as Envelope['tier']),
    forecast: features.forecast,
    facts: {
      ...PLAIN_FACTS,
      protocol,
      model: requested,
      promptTokens,
      maxInputTokens: promptTokens * 3,
      maxOutputTokens: features.max_tokens,
      stream: features.stream === true,
      hasImages: features.has_images === true,
      hasTools: features.has_tools === true,
      jsonSchema: features.json_schema === true,
    },
  };
}

/** The route that the request's plan put first. A fallback may have answered. */
function firstChoice({ attempts, route }: Decision): string {
  return attempts?.[0]?.route ?? route ?? REFUSED;
}

/** Runs the decision log against a configuration, a line at a time. It sends nothing. */
export class Replay {
  readonly #config: Config;
  readonly #models: Map<string, LocalModel>;
  readonly #fleet: FleetView;
  readonly #changes = new Map<string, Omit<Change, 'before_usd' | 'after_usd'> & { before: Nanos; after: Nanos }>();
  readonly #totals = { requests: 0, unsure: 0, unpriced: 0, before: 0, after: 0, wasLocal: 0, isLocal: 0 };

  constructor(config: Config) {
    const { models, providers } = assumedFleet(config);
    this.#config = config;
    this.#models = new Map(models);
    this.#fleet = { models: this.#models, providers };
  }

  add(decision: Decision): void {
    const from = firstChoice(decision);
    // These were not routed: Turnout's own calls, cached answers, and requests that ended before they had a plan.
    const unplanned = from === REFUSED && !decision.removed && ![400, 403, 404].includes(decision.status);
    if (decision.client.startsWith('@') || decision.rule === 'tier judge' || decision.cache === 'hit' || unplanned)
      return;

    const envelope = envelopeOf(decision);
    const plan = makePlan(envelope, this.#config, this.#fleetFor(from, decision));
    const to = plan.routes[0]?.id ?? REFUSED;
    const before = toNanos(decision.cost_usd ?? 0);
    const after = to === from && !isPlainCall(decision) ? before : this.#costOn(to, decision, envelope);
    const totals = this.#totals;
    totals.requests++;
    if (from.startsWith('local/')) totals.wasLocal++;
    if (to.startsWith('local/')) totals.isLocal++;
    totals.before += before;
    totals.after += after ?? 0;
    if (after === undefined) totals.unpriced++;
    if (this.#isUnsure(envelope)) totals.unsure++;
    if (to === from) return;

    const reason = plan.refusal?.code ?? plan.rule;
    const key = JSON.stringify([from, to, reason]);
    const change = this.#changes.get(key) ?? { from, to, reason, requests: 0, before: 0, after: 0 };
    this.#changes.set(key, change);
    change.requests++;
    change.before += before;
    change.after += after ?? 0;
  }

  report(): ReplayReport {
    const { requests, unsure, unpriced, before, after, wasLocal, isLocal } = this.#totals;
    const changes = [...this.#changes.values()]
      .sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before) || b.requests - a.requests)
      .map(({ before, after, ...change }) => ({ ...change, before_usd: toUsd(before), after_usd: toUsd(after) }));
    const changed = changes.reduce((sum, change) => sum + change.requests, 0);
    return {
      requests,
      changed,
      before_usd: toUsd(before),
      after_usd: toUsd(after),
      before_local_share: wasLocal / (requests || 1),
      after_local_share: isLocal / (requests || 1),
      changes,
      unsure,
      unpriced,
    };
  }

  /** The files do not say what nodes serve. The log does: a model that had the request was there, and is what `*` meant. */
  #fleetFor(from: string, { requested }: Decision): FleetView {
    if (!from.startsWith('local/')) return this.#fleet;
    const id = from.slice('local/'.length);
    if (profileNamed(requested, this.#config)) {
      this.#models.delete(UNNAMED_MODEL);
      this.#models.set(id, { id, loaded: true });
    }
    return this.#models.has(id) ? this.#fleet : { ...this.#fleet, models: new Map([[id, { id, loaded: true }]]) };
  }

  #isUnsure(envelope: Envelope): boolean {
    const profile = profileNamed(envelope.facts.model, this.#config);
    if (needsLabels(envelope, this.#config) && !envelope.labels) return true;
    return Boolean((profile?.usesForecast && !envelope.forecast) || (profile?.usesTiers && !envelope.tier));
  }

  /** With the logged tokens. What one route had in its cache says nothing about another's. */
  #costOn(route: string, decision: Decision, { facts }: Envelope): Nanos | undefined {
    if (route === REFUSED || route.startsWith('local/')) return 0;
    const price = priceOf(route, this.#config);
    const last = decision.attempts?.at(-1);
    const prompt =
      last?.prompt_tokens ?? decision.prompt_tokens ?? (firstChoice(decision) === REFUSED ? facts.promptTokens : 0);
    const cacheRead = route === decision.route ? Math.min(prompt, decision.cache_read_tokens ?? 0) : 0;
    const output = last?.completion_tokens ?? decision.completion_tokens ?? 0;
    return (
      price &&
      cost(price, { input: prompt - cacheRead, cacheRead, cacheWrite: 0, cacheWriteLong: 0, output, estimated: true })
    );
  }
}

/** Its cost follows from its logged tokens and a price, so a new price can be applied to it. */
function isPlainCall({ attempts = [], batch, estimated, cache_write_tokens, route }: Decision): boolean {
  return route !== undefined && attempts.length <= 1 && !batch && !estimated && !cache_write_tokens;
}
