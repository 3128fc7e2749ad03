import type { Spec } from '../../config/schemas/router.ts';
import { MAX_HITS } from './pattern.ts';
import { type Router, type Rule, type Tier, tierNamed } from './router.ts';

/** More hits than this cannot raise the confidence. */
const SUREST_HITS = 3;

export interface Match {
  tier: Tier;
  confidence: number;
  reason: string;
}

/** Words are separated by ASCII white space. Counting stops at `limit`. */
export function countWords(text: string, limit: number): number {
  let words = 0;
  let inWord = false;
  for (let at = 0; at < text.length && words < limit; at++) {
    const code = text.charCodeAt(at);
    const isSpace = code === 32 || (code >= 9 && code <= 13);
    if (!isSpace && !inWord) words++;
    inWord = !isSpace;
  }
  return words;
}

function applies({ pattern, unless }: Rule, text: string): boolean {
  return pattern.hits(text, 1) > 0 && !unless?.hits(text, 1);
}

/** The first rule that applies, of the tier with the highest score. A tie goes to the higher rank. */
function bestScoring(router: Router, text: string, weighted: boolean): Rule | undefined {
  const rules = router.rules.filter((rule) => applies(rule, text));
  const scores = router.tiers.map(() => 0);
  for (const { tier, pattern, weight } of rules) {
    scores[tier.level] = (scores[tier.level] as number) + pattern.hits(text, MAX_HITS) * (weighted ? weight : 1);
  }
  const best = Math.max(...scores);
  return best > 0 ? rules.find(({ tier }) => tier.level === scores.lastIndexOf(best)) : undefined;
}

/** The rules' pick for a lowercase text. */
export function matchRules(router: Router, text: string, words: number, strategy: Spec['strategy']): Match {
  const rule =
    strategy === 'max-hits' || strategy === 'weighted'
      ? bestScoring(router, text, strategy === 'weighted')
      : router.rules.find((candidate) => applies(candidate, text));
  const usual = tierNamed(router, router.spec.default);
  const ofDefault = words <= 4 ? 45 : 70;
  if (!rule) return { tier: usual, confidence: ofDefault, reason: 'no rule matched' };

  const { tier, pattern, reason } = rule;
  if (rule.confidence !== undefined || tier === usual)
    return { tier, confidence: rule.confidence ?? ofDefault, reason };
  const terse = tier.level === 0 && words <= 5;
  return { tier, confidence: Math.min(99, 60 + 15 * pattern.hits(text, SUREST_HITS) + (terse ? 10 : 0)), reason };
}
