import type { Labels } from '../classify/labels.ts';
import type { Problem } from '../common/gateway-error.ts';
import type { Forecast } from '../outcomes/scorer.ts';
import type { Dialect, RequestFacts } from '../protocol/types.ts';
import type { TierDecision } from './tiers/types.ts';

export type Hint = 'local' | 'cloud' | 'auto';

/** In priority order. */
export const REQUEST_CLASSES = ['live', 'batch', 'calibration'] as const;
export type RequestClass = (typeof REQUEST_CLASSES)[number];

/** A secret that was seen, without the secret. */
export interface Finding {
  detector: string;
  /** Where in the request, such as `messages[3]` or `tools`. */
  where: string;
  fingerprint: string;
}

/** All that the classifier and the router see of a request. Plain data. */
export interface Envelope {
  id: string;
  client: string;
  hint: Hint;
  facts: RequestFacts;
  findings: readonly Finding[];
  /** What to classify; present only while labels are needed. */
  text?: string;
  labels?: Labels;
  /** Present if the profile tests `needs_provider`, and its local model has a scorer. */
  forecast?: Forecast;
  /** Present if the request gets as far as a rule whose route is `tier`. */
  tier?: TierDecision;
  /** The route that served this tool loop so far. */
  loopRoute?: string;
  /** The route that stored an answer which the request names. No other provider can look it up. */
  storedAt?: string;
}

/** A local model, as the nodes that serve it describe it. What is absent is unknown. */
export interface LocalModel {
  id: string;
  /** Tokens of context that one request may use. */
  context?: number;
  embedding?: boolean;
  tools?: boolean;
  images?: boolean;
  /** Some node has it in memory. */
  loaded: boolean;
  /** The built-in starter model. */
  starter?: boolean;
  /** Callable by name, but left out of model lists. */
  unlisted?: boolean;
  /** Other names that its server accepts for it. */
  aliases?: readonly string[];
  /** Sampling fields by preset name, for requests to `<model>:<preset>`. */
  presets?: Record<string, Record<string, number>>;
}

/** What the router knows of the fleet. */
export interface FleetView {
  models: ReadonlyMap<string, LocalModel>;
  /** Providers for which some executor has a key. */
  providers: ReadonlySet<string>;
  /** The nodes whose server is down, each with the cause and the models that it last listed. */
  outages?: readonly { name: string; down?: string; models: readonly LocalModel[] }[];
}

export interface Route {
  /** `local/<model>` or `<provider>/<model>`. */
  id: string;
  /** Absent for a local model. */
  provider?: string;
  model: string;
  dialect: Dialect;
  /** A ceiling that the model's own limits put on the output allowance. */
  maxOutputTokens?: number;
  sampling?: Readonly<Record<string, number>>;
}

/** A route that a hard filter took out of a plan. */
export interface Removal {
  route: string;
  filter: 'privacy' | 'capability' | 'availability' | 'price';
  reason: string;
}

/** The router's answer. Plain data. */
export interface Plan {
  profile?: string;
  rule?: string;
  /** To be tried in order. Empty exactly when `refusal` is set. */
  routes: readonly Route[];
  /** A local route to try last, only if a spent budget ruled out a provider. */
  whenSpent?: Route;
  removed: readonly Removal[];
  refusal?: Problem;
  /** How long a local route may take to start answering while another route follows it. */
  localWaitMs: number;
  /** These two are for the decision log. */
  sensitive?: true;
  forecast?: Forecast;
  tier?: TierDecision;
  labels?: Labels;
}
