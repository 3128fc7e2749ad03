import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { readText } from '../../../libs/cascade/files.ts';
import type { Environment } from '../../../libs/config/settings.ts';
import { tsvRows } from '../../../libs/routing/tiers/labelled.ts';
import type { Router } from '../../../libs/routing/tiers/router.ts';
import { sum } from '../../../libs/routing/tiers/score.ts';
import type { Layer, RouteOptions } from '../../../libs/routing/tiers/types.ts';

export interface SpecFlags {
  config?: string;
  spec?: string;
  local?: string;
}

export interface KnobFlags extends SpecFlags {
  strategy?: string;
  bias?: string;
  profile?: string;
  floor?: string;
  ceiling?: string;
  allow?: string;
  maxLatency?: number;
  escalateBelow?: number;
  fallback?: string;
  judge?: boolean;
}

const AMOUNT = /^\s*(\d+\.?\d*|\.\d+)\s*$/;

function amountFlag(text: string): number {
  if (!AMOUNT.test(text)) throw new InvalidArgumentError('Give a number.');
  return Number(text);
}

export function envAmount(env: Environment, name: string): number | undefined {
  const text = env[name];
  if (text && !AMOUNT.test(text)) throw new Error(`${name} must be a number such as 12.5, not "${text}".`);
  return text ? Number(text) : undefined;
}

export function addSpecFlags(command: Command): Command {
  return command
    .option('--config <dir>', 'the configuration folder, for its router.json')
    .addOption(new Option('--spec <file>', 'a router.json to use in its place').env('COMPASS_ROUTER_SPEC'))
    .option('--local <file>', 'the overlay (default: router.local.json beside the spec)');
}

export function addKnobFlags(command: Command): Command {
  return addSpecFlags(command)
    .option('--strategy <name>', 'first-match, max-hits or weighted')
    .option('--bias <name>', 'cheap, balanced or quality: moves a pick of low confidence')
    .option('--profile <name>', "one of the spec's pricing profiles")
    .option('--floor <tier>', 'the lowest tier')
    .option('--ceiling <tier>', 'the highest tier')
    .option('--allow <tiers>', 'the only tiers, with commas between them')
    .option('--max-latency <n>', 'the highest latency, in the units of the spec', amountFlag)
    .option('--escalate-below <n>', 'escalate a pick of less confidence', amountFlag)
    .option('--fallback <command>', 'a shell command that reads an escalated task and prints a tier')
    .option('--judge', 'ask a model when the classifier abstains; needs ANTHROPIC_API_KEY');
}

function listOf(text: string | undefined): string[] | undefined {
  return text ? text.split(/[\s,]+/).filter(Boolean) : undefined;
}

/** compass carries on past a name that it does not know, and so do we, but not silently. */
function known<T extends string>(noun: string, name: string | undefined, names: readonly T[]): T | undefined {
  if (!name) return undefined;
  if (names.includes(name as T)) return name as T;
  const otherwise = noun === 'profile' ? undefined : names[0];
  console.error(`turnout: no ${noun} is named "${name}"${otherwise ? `, so ${otherwise} applies` : ''}.`);
  return otherwise;
}

function spentToday(env: Environment): number {
  const path = join(env.COMPASS_HOME || join(homedir(), '.compass'), 'spend.tsv');
  if (!existsSync(path)) return 0;
  const today = new Date().toISOString().slice(0, 10);
  return sum(tsvRows(readText(path)), ({ cells }) => (cells[0]?.startsWith(today) && Number(cells[4])) || 0);
}

function layersOf({ spec }: Router, flags: KnobFlags, env: Environment): Layer[] {
  const switched = env.ROUTER_CLASSIFIER ?? '';
  const isOn = /^(on|1|true)$/i.test(switched) || (spec.classifier.enabled && !/^(off|0|false)$/i.test(switched));
  const layers: Layer[] = isOn ? ['classifier'] : [];
  if (flags.fallback || (!flags.judge && (flags.fallback ?? spec.escalation.fallback))) layers.push('fallback');
  else if (flags.judge || spec.judge.enabled) layers.push('judge');
  return layers;
}

/** A flag beats the environment, which beats the spec. */
export function routeOptions(router: Router, flags: KnobFlags, env: Environment): RouteOptions {
  const tokens = (name: string): number | undefined => (/^\d+$/.test(env[name] ?? '') ? Number(env[name]) : undefined);
  const budgetUsd = envAmount(env, 'COMPASS_ROUTE_BUDGET_USD');
  return {
    strategy: known('strategy', flags.strategy, ['first-match', 'max-hits', 'weighted']),
    bias: known('bias', flags.bias ?? env.COMPASS_ROUTE_BIAS, ['balanced', 'cheap', 'quality']),
    profile: known('profile', flags.profile, ['default', ...Object.keys(router.spec.profiles)]),
    floor: flags.floor || undefined,
    ceiling: flags.ceiling || undefined,
    allow: listOf(flags.allow),
    maxLatency: flags.maxLatency ?? envAmount(env, 'COMPASS_ROUTE_MAX_LATENCY'),
    escalateBelow: flags.escalateBelow,
    layers: layersOf(router, flags, env),
    warm: listOf(env.COMPASS_ROUTE_WARM),
    prefixTokens: tokens('COMPASS_PREFIX_TOKENS'),
    taskTokens: tokens('COMPASS_TASK_TOKENS'),
    outputTokens: tokens('COMPASS_OUTPUT_TOKENS'),
    ttl: env.COMPASS_ROUTE_TTL === '1h' ? '1h' : '5m',
    reuses: envAmount(env, 'COMPASS_ROUTE_REUSES'),
    gapMinutes: envAmount(env, 'COMPASS_ROUTE_GAP_MIN'),
    budgetUsd,
    spentUsd: budgetUsd && (envAmount(env, 'COMPASS_ROUTE_SPENT_USD') ?? spentToday(env)),
  };
}

/** Makes bad usage and bad files end with status 2, as they do in compass. */
export function withUsageStatus<Args extends unknown[]>(
  command: Command,
  action: (...args: Args) => Promise<void>,
): Command {
  return command
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action((...args) => action(...(args as Args)).catch((error: Error) => command.error(`turnout: ${error.message}`)));
}
