import { own } from '../../config/own.ts';
import { expectedCost, warmTokens } from './cache-cost.ts';
import { findTier, type Router, type Tier, termsOf, tierNamed } from './router.ts';
import type { Layer, RouteOptions, StageName } from './types.ts';

const LOW_CONFIDENCE = 55;
const COST_TIE = 1e-9;

/** What the stages know of one task. */
export interface Situation {
  router: Router;
  options: RouteOptions;
  words: number;
  confidence: number;
  domain?: string;
  /** The layers in use; undefined unless the task is escalated. */
  layers?: readonly Layer[];
  floor?: Tier;
  ceiling?: Tier;
  allow: readonly Tier[];
}

type Move = readonly [to: Tier | undefined, why: string];
type Stage = (pick: Tier, situation: Situation) => Move | undefined;

function answerOf(layer: Layer): Stage {
  return (_, { router, options, layers }) =>
    layers?.includes(layer) ? [findTier(router, options.answers?.[layer]), `the ${layer}`] : undefined;
}

const length: Stage = (pick, { router, words }) => {
  let move: Move | undefined;
  for (const { min_words, at_least } of router.spec.length_rules) {
    const tier = tierNamed(router, at_least);
    if (words >= min_words && tier.level > (move?.[0] ?? pick).level) move = [tier, `${min_words} words or more`];
  }
  return move;
};

const bias: Stage = (pick, { router, options, confidence }) => {
  const leaning = options.bias ?? router.spec.bias;
  if (confidence >= LOW_CONFIDENCE || (leaning !== 'cheap' && leaning !== 'quality')) return undefined;
  return [router.tiers[pick.level + (leaning === 'cheap' ? -1 : 1)], `${leaning} bias`];
};

const cache: Stage = (pick, { router, options, ceiling, allow }) => {
  if (!options.warm) return undefined;
  let best = pick;
  for (const tier of router.tiers.slice(pick.level + 1)) {
    const permitted = allow.length > 0 ? allow.includes(tier) : tier.level <= (ceiling ?? tier).level;
    if (!permitted || warmTokens(router, tier, options) === undefined) continue;
    if (expectedCost(router, tier, options) < expectedCost(router, best, options) - COST_TIE) best = tier;
  }
  return [best, 'a warm cache costs less'];
};

const escalation: Stage = (pick, { router, options, layers }) => {
  const bumps = layers?.length === 0 && (router.spec.escalation.bump || options.escalateBelow !== undefined);
  return bumps ? [router.tiers[pick.level + 1], 'escalated for low confidence'] : undefined;
};

const budget: Stage = (pick, { router, options: { budgetUsd, spentUsd = 0 }, confidence }) => {
  if (budgetUsd === undefined) return undefined;
  const { warn_pct, cap_pct, cap_ceiling } = router.spec.budget;
  const pct = budgetUsd > 0 ? Math.round((100 * spentUsd) / budgetUsd) : 0;
  const why = `${pct}% of the budget is spent`;
  const cap = findTier(router, cap_ceiling);
  if (pct >= cap_pct && cap && pick.level > cap.level) return [cap, why];
  return pct >= warn_pct && confidence < LOW_CONFIDENCE ? [router.tiers[pick.level - 1], why] : undefined;
};

const latency: Stage = (pick, { router, options }) => {
  const limit = options.maxLatency ?? router.spec.max_latency;
  if (limit === undefined) return undefined;
  const isFast = (tier: Tier): boolean => termsOf(router, tier, options.profile).latency <= limit;
  return isFast(pick) ? undefined : [router.tiers.findLast(isFast), `a latency of at most ${limit}`];
};

const clamps: Stage = (pick, { router, domain, floor, ceiling, allow }) => {
  if (allow.length > 0) return [allow.findLast((tier) => tier.level <= pick.level) ?? allow[0], 'the allow list'];
  let move: Move = floor && floor.level > pick.level ? [floor, 'the floor'] : [pick, ''];
  const domainFloor = domain === undefined ? undefined : findTier(router, own(router.spec.domain_floors, domain));
  if (domainFloor && domainFloor.level > (move[0] as Tier).level) move = [domainFloor, `the domain floor of ${domain}`];
  return ceiling && ceiling.level < (move[0] as Tier).level ? [ceiling, 'the ceiling'] : move;
};

/**
 * The classifier and the judge correct the rules, so they come first: most picks are theirs, and a later place would
 * undo the length rules and the cache. A fallback command has the last word on escalation, as it has in compass.
 */
export const STAGES: readonly { name: StageName; run: Stage; confirms?: true }[] = [
  { name: 'classifier', run: answerOf('classifier'), confirms: true },
  { name: 'judge', run: answerOf('judge'), confirms: true },
  { name: 'length', run: length },
  { name: 'bias', run: bias },
  { name: 'cache', run: cache },
  { name: 'fallback', run: answerOf('fallback'), confirms: true },
  { name: 'escalation', run: escalation },
  { name: 'budget', run: budget },
  { name: 'latency', run: latency },
  { name: 'clamps', run: clamps },
];
