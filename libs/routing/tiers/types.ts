import type { Spec } from '../../config/schemas/router.ts';
import type { CacheTtl } from './ttl.ts';

/** What an escalated task can be put to, in order. A fallback command stands in for the judge. */
export type Layer = 'classifier' | 'fallback' | 'judge';

/** What each layer that was asked has said: a tier, or null if it abstained or failed. */
export type Answers = Partial<Record<Layer, string | null>>;

/** Each of these beats the spec. */
export interface RouteOptions {
  strategy?: Spec['strategy'];
  bias?: Spec['bias'];
  /** A pricing profile. An unknown one changes nothing. */
  profile?: string;
  floor?: string;
  ceiling?: string;
  allow?: readonly string[];
  maxLatency?: number;
  escalateBelow?: number;
  /** The layers that the caller will ask. With none, an escalated task goes one rank up. */
  layers?: readonly Layer[];
  answers?: Answers;
  /** The tiers that have the prefix cached, or for each tier how many of its tokens. Unknown names are dropped. */
  warm?: readonly string[] | Readonly<Record<string, number>>;
  prefixTokens?: number;
  taskTokens?: number;
  outputTokens?: number;
  /** The lifetime at which a cold tier would cache the prefix. */
  ttl?: CacheTtl;
  /** For the advice on a lifetime: how often the prefix will be used, and how far apart. */
  reuses?: number;
  gapMinutes?: number;
  budgetUsd?: number;
  spentUsd?: number;
}

export type StageName = 'rules' | Layer | 'length' | 'bias' | 'cache' | 'escalation' | 'budget' | 'latency' | 'clamps';

/** A stage that made, confirmed or changed the pick. It never quotes the task. */
export interface Step {
  stage: StageName;
  tier: string;
  note: string;
}

export interface TierDecision {
  tier: string;
  /** Of the rules' pick, from 0 to 99. No later stage changes it. */
  confidence: number;
  model: string;
  cost: number;
  /** The advised lifetime of the prompt cache. */
  ttl: CacheTtl;
  reason: string;
  domain?: string;
  steps: Step[];
  /** The decision can be used as it is. For a better one, ask this layer and decide again with its answer. */
  wants?: Layer;
}
