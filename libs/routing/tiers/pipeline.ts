import { countWords, matchRules } from './match.ts';
import { findTier, type Router, type Tier, termsOf, tierNamed } from './router.ts';
import { type Situation, STAGES } from './stages.ts';
import { adviseTtl } from './ttl.ts';
import type { Layer, RouteOptions, Step, TierDecision } from './types.ts';

/** The confidence formula tells no longer tasks apart. */
const CONFIDENCE_WORDS = 6;

function optionalTier(router: Router, name: string | undefined): Tier | undefined {
  return name === undefined ? undefined : tierNamed(router, name);
}

/** The first layer not yet asked, unless an earlier one has named a tier. */
function nextLayer({ router, options, layers = [] }: Situation): Layer | undefined {
  for (const layer of layers) {
    const answer = options.answers?.[layer];
    if (answer === undefined) return layer;
    if (findTier(router, answer)) break;
  }
  return undefined;
}

/** The whole tier decision. It throws only if an option names no tier. */
export function pickTier(router: Router, task: string, options: RouteOptions): TierDecision {
  const { spec } = router;
  const text = task.trim().toLowerCase().normalize();
  let wordsNeeded = CONFIDENCE_WORDS;
  for (const { min_words } of spec.length_rules) wordsNeeded = Math.max(wordsNeeded, min_words);
  const words = countWords(text, wordsNeeded);
  let { tier, confidence, reason } = matchRules(router, text, words, options.strategy ?? spec.strategy);

  const isEscalated = confidence < (options.escalateBelow ?? spec.escalation.threshold);
  const situation: Situation = {
    router,
    options,
    words,
    confidence,
    domain: router.domains.find(({ pattern }) => pattern.hits(text, 1))?.domain,
    layers: isEscalated ? (options.layers ?? router.layers) : undefined,
    floor: optionalTier(router, options.floor ?? spec.clamps.floor),
    ceiling: optionalTier(router, options.ceiling ?? spec.clamps.ceiling),
    allow: (options.allow ?? spec.clamps.allow)
      .map((name) => tierNamed(router, name))
      .sort((a, b) => a.level - b.level),
  };

  const steps: Step[] = [{ stage: 'rules', tier: tier.name, note: reason }];
  for (const { name, run, confirms } of STAGES) {
    const move = run(tier, situation);
    if (!move?.[0] || (move[0] === tier && !confirms)) continue;
    const note = `${move[1]}: ${move[0] === tier ? `confirms ${tier.name}` : `${tier.name} to ${move[0].name}`}`;
    tier = move[0];
    steps.push({ stage: name, tier: tier.name, note });
    reason += `; ${note}`;
  }

  const { model, cost } = termsOf(router, tier, options.profile);
  const ttl = adviseTtl(options.reuses ?? 1, options.gapMinutes ?? 0);
  const { domain } = situation;
  return { tier: tier.name, confidence, model, cost, ttl, reason, domain, steps, wants: nextLayer(situation) };
}
