import { hash } from 'node:crypto';
import type { Labels } from '../classify/labels.ts';
import type { Config } from '../config/config.ts';
import { isProviderRoute, providerRoutes } from '../config/provider-routes.ts';
import type { Profile, Rule } from '../config/schemas/profiles.ts';
import { TIER_ROUTE } from '../config/tier-routes.ts';
import { lastPlace } from '../routing/dial.ts';
import { dryRun } from '../routing/dry-run.ts';
import { findLocalModel } from '../routing/local-models.ts';
import type { FleetView } from '../routing/types.ts';
import type { Cell, Evidence } from './cells.ts';
import { compareRoute, priceOf } from './routes.ts';
import { GOOD_RATE, LEAST_COMPARISONS, POOR_RATE } from './thresholds.ts';
import { monthlyUsd, type Traffic } from './traffic.ts';

const PROBE_TOKENS = 100;

export interface Proposal extends Labels, Evidence {
  id: string;
  profile: string;
  current: string;
  route: string;
  rule: Rule;
  /** Where the rule goes among the profile's, from 0. */
  position: number;
  /** The route is local, or the profile already names it. */
  allowed: boolean;
  /** The whole interval is on the proposal's side of 0.9. */
  supported: boolean;
  /** Negative for a cost. Absent if the provider has no price. */
  monthly_saving_usd?: number;
}

export interface Findings {
  cells: readonly Cell[];
  traffic: readonly Traffic[];
}

/** The evidence for taking a cell from the local model. What calibration gave it must stay good, not just passable. */
function againstLocal(cell: Cell, byCalibration: boolean): Evidence | undefined {
  if (cell.local_ok_rate < POOR_RATE) return cell;
  return [cell, cell.recent].find(({ interval: [, high] }) => high < (byCalibration ? GOOD_RATE : POOR_RATE));
}

function forLocal(cell: Cell): Evidence | undefined {
  return Math.min(cell.local_ok_rate, cell.recent.local_ok_rate) >= GOOD_RATE ? cell : undefined;
}

const isByLabel = ({ when }: Rule): boolean => (when.task ?? when.difficulty ?? when.needs_provider) !== undefined;

/** A rule about clients, hints, images or sizes. The operator meant it whatever the labels are. */
function isGuard({ when: { task, difficulty, needs_provider, sensitive, ...others } }: Rule): boolean {
  return sensitive === true || Object.values(others).some((value) => value !== undefined);
}

/** Before the first rule on labels, but after the guards and no later than the rule that decides now. */
function positionOf(rules: readonly Rule[], name: string, deciding: number): number {
  if (rules[deciding]?.name === name) return deciding;
  const latest = deciding < 0 ? lastPlace(rules) : deciding;
  const before = rules.slice(0, latest);
  const firstByLabel = before.findIndex(isByLabel);
  return Math.max(firstByLabel < 0 ? latest : firstByLabel, before.findLastIndex(isGuard) + 1);
}

/** The rules as a file has them, with the proposal's in place of its namesake. */
export function withProposal<R extends { name: string }>(
  rules: readonly R[],
  { rule, position }: Proposal,
): (R | Rule)[] {
  const others = (some: readonly R[]): R[] => some.filter(({ name }) => name !== rule.name);
  return [...others(rules.slice(0, position)), rule, ...others(rules.slice(position))];
}

interface Scene extends Findings {
  config: Config;
  fleet: FleetView;
  now: number;
}

function propose(name: string, profile: Profile, cell: Cell, { config, fleet, traffic, now }: Scene): Proposal[] {
  const { task, difficulty, local_model } = cell;
  const ruleName = `calibration: ${task} ${difficulty}`;
  const { plan, candidates } = dryRun(config, fleet, {
    profile: name,
    labels: { task, difficulty },
    promptTokens: PROBE_TOKENS,
  });
  const deciding = profile.rules.findIndex((rule) => rule.name === plan.rule);
  // Tiers go by the text, so a cell has no one route.
  if (profile.rules[deciding]?.route === TIER_ROUTE) return [];
  const current = candidates?.[0]?.route;
  if (!current || (!current.provider && current.model !== local_model)) return [];

  const toLocal = current.provider !== undefined;
  const evidence = toLocal ? forLocal(cell) : againstLocal(cell, plan.rule === ruleName);
  const paid = toLocal ? current.id : compareRoute(name, config);
  if (!evidence || !paid || !isProviderRoute(paid, config)) return [];

  const route = toLocal ? 'local' : paid;
  const when = { task: [task], difficulty: [difficulty], ...(!toLocal && { sensitive: false }) };
  const { comparisons, local_ok_rate, interval } = evidence;
  const price = priceOf(paid, config);
  const usd = price && monthlyUsd(traffic, { profile: name, task, difficulty }, price, now);
  return [
    {
      id: hash('sha256', `${name} ${local_model} ${task} ${difficulty} ${route}`).slice(0, 12),
      profile: name,
      task,
      difficulty,
      current: current.id,
      route,
      comparisons,
      local_ok_rate,
      interval,
      monthly_saving_usd: usd && (toLocal ? usd : -usd),
      rule: { name: ruleName, when, route },
      position: positionOf(profile.rules, ruleName, deciding),
      allowed: toLocal || providerRoutes(profile, config).includes(route),
      supported: toLocal ? interval[0] >= GOOD_RATE : interval[1] < GOOD_RATE,
    },
  ];
}

/** A profile with a quality dial gets none, as a rule would take its cell away from the dial. */
export function proposalsOf(scene: Scene): Proposal[] {
  const { config, fleet, cells } = scene;
  const ripe = cells.filter(
    ({ comparisons, task, difficulty }) =>
      comparisons >= LEAST_COMPARISONS && task !== 'unknown' && difficulty !== 'unknown',
  );
  return Object.entries(config.profiles).flatMap(([name, profile]) => {
    const model = profile.quality === undefined ? findLocalModel(profile.local_model, config, fleet)?.id : undefined;
    return ripe
      .filter(({ local_model }) => local_model === model)
      .flatMap((cell) => propose(name, profile, cell, scene));
  });
}
