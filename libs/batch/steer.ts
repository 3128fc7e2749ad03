import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import type { Setback } from '../dispatch/types.ts';
import { cost, promptTotal } from '../pricing/cost.ts';
import { strongestRoute } from '../pricing/strongest.ts';
import { modelTerms } from '../pricing/terms.ts';
import type { Nanos, Usage } from '../pricing/types.ts';
import { perConfig } from '../routing/per-config.ts';
import type { Plan, Route } from '../routing/types.ts';
import type { Reason } from './types.ts';

/** How often a line is sent before its upstream's error is its result, and the same when the upstream was not at fault. */
const TRIES = { failed: 3, away: 20 };
const AWAY = ['upstream_unreachable', 'executor_lost', 'interrupted'];
const OVERLOADED = [503, 529];
/** Anthropic's and OpenAI's "no such model" is the line's fault. These are the account's, and someone can mend them. */
const ACCOUNT_FAULTS = ['insufficient_quota', 'upstream_key_refused'];

export interface Circumstances {
  config: Config;
  /** The line is among the excess that local models cannot finish in time. */
  spills: boolean;
  /** A model that no node serves may be one whose node is away, rather than a misspelt name. */
  nodeMayReturn: boolean;
}

function wantsMissingNode(plan: Plan, config: Config): Reason | undefined {
  const missing = plan.removed.find(({ route, filter }) => route === 'local' && filter === 'availability');
  if (!missing) return undefined;
  const wanted = own(config.profiles, plan.profile ?? '')?.rules.find(({ name }) => name === plan.rule)?.route;
  const chosenIsThere = wanted !== undefined && plan.routes[0]?.id === wanted;
  return chosenIsThere || wanted === 'tier'
    ? undefined
    : { code: 'no_local_model', message: `Its profile's local model is missing: ${missing.reason}.` };
}

/** The plan that a line follows, or why it waits for a better one. A live request would take what there is. */
export function steer(plan: Plan, { config, spills, nodeMayReturn }: Circumstances): Plan | { wait: Reason } {
  const { refusal } = plan;
  const paid = spills ? plan.routes.filter(({ provider }) => provider) : [];
  if (paid.length > 0) return { ...plan, routes: paid, whenSpent: undefined };
  if (!refusal) {
    const wait = wantsMissingNode(plan, config);
    return wait ? { wait } : plan;
  }
  const passes = refusal.status === 503 || refusal.status === 401 || (refusal.status === 404 && nodeMayReturn);
  return passes ? { wait: { code: refusal.code, message: refusal.message } } : plan;
}

/** How many times a line may meet this setback. Waiting for a route, or for money, has no limit but the deadline. */
export function triesFor({ kind, problem }: Setback): number {
  switch (kind) {
    case 'rejected':
    case 'unfit':
      return 1;
    case 'denied':
      return ACCOUNT_FAULTS.includes(problem.code) ? Infinity : 1;
    case 'lost':
    case 'unavailable':
      return AWAY.includes(problem.code) || OVERLOADED.includes(problem.status) ? TRIES.away : TRIES.failed;
    case 'stopped':
      return problem.status === 500 ? TRIES.failed : Infinity;
    default:
      return Infinity;
  }
}

const yardstick = perConfig((config) => ({ price: strongestRoute(config)?.price }));

/** What the tokens would cost sent straight to a provider, with no cache and no discount. 0 if no price is known. */
export function listCost({ provider, model }: Route, usage: Usage, config: Config): Nanos {
  const { price } = provider === undefined ? yardstick(config) : modelTerms(config, provider, model);
  return price
    ? cost(price, { ...usage, input: promptTotal(usage), cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0 })
    : 0;
}
