import { excerpt, GAP } from '../classify/excerpt.ts';
import { Cancellation } from '../common/cancellation.ts';
import { TIER_ROUTE } from '../config/tier-routes.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { clientMeters, fleetMeters, utcDay } from '../pricing/meters.ts';
import { question } from '../protocol/question.ts';
import type { Destination } from '../routing/destination.ts';
import { type RuleVerdict, resolverOf } from '../routing/follow-profile.ts';
import { findLocalModel } from '../routing/local-models.ts';
import { profileNamed } from '../routing/model-name.ts';
import { decide } from '../routing/plan.ts';
import { fleetTiersOf } from '../routing/tier-route.ts';
import { type Askers, cascade } from '../routing/tiers/cascade.ts';
import type { Answers, Layer, RouteOptions, TierDecision } from '../routing/tiers/types.ts';
import type { Envelope } from '../routing/types.ts';
import { warner } from '../telemetry/log.ts';
import { warmRoutes } from './prefixes.ts';
import type { Job } from './types.ts';

/** The rules run on the owner's event loop, so of a huge question they read this much at each end. */
const END_CHARS = 16_000;
/** Enough for a classifier that has yet to embed its examples. */
const CLASSIFIER_MS = 15_000;
const TOO_SLOW = new Error('it did not answer in time');

type Asked = Pick<Job, 'client' | 'config' | 'request' | 'signal'>;
export type Judge = (envelope: Envelope, task: string, judge: Destination) => Promise<string | undefined>;

function taskOf({ request }: Asked): string {
  const text = question(request);
  return text.length > 2 * END_CHARS ? text.slice(0, END_CHARS) + GAP + text.slice(-END_CHARS) : text;
}

/** Runs the tier cascade for a request, on the fleet's signals. */
export class TierPicker {
  readonly #fleet: Fleet;
  readonly #warn: Record<Layer, (error: unknown) => void>;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    const warn = (layer: Layer): ((error: unknown) => void) =>
      warner(fleet.link.log, `the tier ${layer} failed, so the earlier pick stands`);
    this.#warn = { classifier: warn('classifier'), judge: warn('judge'), fallback: warn('fallback') };
  }

  /** Undefined unless the request gets as far as a rule whose route is `tier`. Without `judge`, nothing is sent. */
  async pick(job: Asked, envelope: Envelope, judge?: Judge, known?: Answers): Promise<TierDecision | undefined> {
    const { config } = job;
    const { census } = this.#fleet.link.presence;
    const verdicts: RuleVerdict[] = [];
    decide(envelope, config, census, verdicts);
    const profile = profileNamed(envelope.facts.model, config);
    if (!profile || !verdicts.some(({ route, matched }) => matched && route === TIER_ROUTE)) return undefined;

    const { router, routes, judgeRoute } = fleetTiersOf(config);
    const resolve = resolverOf(findLocalModel(profile.local_model, config, census), config, census);
    const routeIds = [...routes].map(([tier, name]) => [tier, resolve(name)?.route.id ?? ''] as const);
    const [cache, budget] = await Promise.all([this.#cacheSignals(job, routeIds), this.#budgetSignals(job)]);
    const judging = resolve(judgeRoute);
    // A tool loop keeps its route whatever a judge says.
    const answers = { fallback: null, judge: envelope.loopRoute || !judging ? null : undefined, ...known };
    const askers: Askers = {
      classifier: (task) =>
        Cancellation.within(job.signal, (signal) => {
          signal.abortIn(CLASSIFIER_MS, TOO_SLOW);
          return this.#fleet.tierClassifier.call(excerpt(task), signal);
        }),
      judge: judge && judging && ((task) => judge(envelope, task, judging)),
      onFailure: (layer, error) => {
        if (!job.signal.aborted) this.#warn[layer](error);
      },
    };
    return cascade(router, taskOf(job), { ...cache, ...budget, answers }, askers);
  }

  async #cacheSignals({ request, config }: Asked, routeIds: (readonly [string, string])[]): Promise<RouteOptions> {
    const { promptTokens, maxOutputTokens = Infinity } = request.facts;
    const cached = new Map(Object.entries(await warmRoutes(this.#fleet, request)));
    const warm = Object.fromEntries(routeIds.map(([tier, id]) => [tier, cached.get(id) ?? 0]));
    const prefixTokens = Math.min(promptTokens, Math.max(...Object.values(warm)));
    const outputTokens = Math.min(maxOutputTokens, fleetTiersOf(config).router.spec.cache.output_tokens);
    return { warm, prefixTokens, taskTokens: promptTokens - prefixTokens, outputTokens };
  }

  /** Of the budgets that apply, the one that is furthest spent. This only steers: holds are what enforce a budget. */
  async #budgetSignals({ client, config }: Asked): Promise<RouteOptions> {
    const { redis, keys } = this.#fleet.link.store;
    const day = utcDay(Date.now());
    const shares = await Promise.all(
      [...clientMeters(client, day), ...fleetMeters(config.budget, day)].flatMap(({ name, limit }) =>
        limit
          ? redis.hget(keys.meter(name), 'spent').then((spent) => (limit.nanos ? Number(spent) / limit.nanos : 1))
          : [],
      ),
    ).catch(() => []);
    return shares.length > 0 ? { budgetUsd: 1, spentUsd: Math.max(...shares) } : {};
  }
}
