import type { Problem } from '../common/gateway-error.ts';
import type { Client } from '../config/schemas/clients.ts';
import type { Ending } from '../fleet/attempts.ts';
import type { Ask } from '../fleet/ledger-store.ts';
import { cost } from '../pricing/cost.ts';
import { clientMeters, conversationMeter, fleetMeters, type Meter, utcDay } from '../pricing/meters.ts';
import { modelTerms } from '../pricing/terms.ts';
import type { Nanos, Price } from '../pricing/types.ts';
import { type WorstCase, worstCase } from '../pricing/worst-case.ts';
import { conversationKey } from '../protocol/question.ts';
import { surchargeOn } from '../protocol/surcharges.ts';
import { perConfig } from '../routing/per-config.ts';
import type { Route } from '../routing/types.ts';
import type { Job } from './types.ts';

/** An upstream refuses a limit above its model's maximum, so where nobody states that, a cut goes no higher. */
const WIDELY_ACCEPTED_TOKENS = 16_000;
/** Of what a budget has left, the part that batches may hold. */
const BATCH_SHARE = 0.5;
/** Where no budget cuts a hold down, this does ($1,000), so that the sum of all holds stays an exact integer. */
const MAX_FREE_HOLD_NANOS = 1e12;

/** What a paid attempt could cost, and against which budgets. */
export interface Quote {
  ask: Ask;
  /** Some budget applies. */
  budgeted: boolean;
  /** The provider will bill more than the token prices say. */
  surcharged?: boolean;
  priced?: { price: Price; worst: WorstCase; safeCutTokens: number };
}

const standingMeters = perConfig(() => new WeakMap<Client, { day: string; meters: readonly Meter[] }>());

/** The narrowest comes first, since asks wait in line by their first meter. */
function metersOf({ client, config, request, marks, startedAt, class: rank, batch }: Job): readonly Meter[] {
  const day = utcDay(startedAt);
  let standing = standingMeters(config).get(client);
  if (standing?.day !== day) {
    standing = { day, meters: [...clientMeters(client, day), ...fleetMeters(config.budget, day)] };
    standingMeters(config).set(client, standing);
  }
  const meters = batch?.meter ? [...standing.meters, batch.meter] : standing.meters;
  if (!client.budget?.conversation_usd || rank !== 'live') return meters;
  return [conversationMeter(client, conversationKey(request, marks?.conversation), day), ...meters];
}

/** `sparedTokens` is by how much a prefix that the provider has counted before lowers the bound on the input. */
export function quote(job: Job, provider: string, route: Route, sparedTokens = 0): Quote {
  const meters = metersOf(job);
  const purpose = { batch: job.batch?.id, tags: job.marks?.tags };
  const share = job.batch && BATCH_SHARE;
  const terms = modelTerms(job.config, provider, route.model);
  const asked = job.request.facts;
  const facts = sparedTokens > 0 ? { ...asked, maxInputTokens: asked.maxInputTokens - sparedTokens } : asked;
  const budgeted = meters.some(({ limit }) => limit);
  const surcharge = surchargeOn(facts, route.dialect);
  if (!terms.price || (budgeted && surcharge && !surcharge.optional)) {
    // No budget can pay an unknown price.
    const nanos = budgeted ? Number.MAX_SAFE_INTEGER : 0;
    return { ask: { meters, purpose, least: nanos, most: nanos, share }, budgeted };
  }
  const allowance = Math.min(facts.maxOutputTokens ?? Infinity, route.maxOutputTokens ?? Infinity);
  const worst = worstCase(terms, allowance === Infinity ? facts : { ...facts, maxOutputTokens: allowance });
  const safeCutTokens = terms.maxOutput ?? facts.maxOutputTokens ?? WIDELY_ACCEPTED_TOKENS;
  const holdFor = (tokens: number): Nanos =>
    Math.min(worst.inputNanos + tokens * worst.nanosPerOutputToken, budgeted ? Infinity : MAX_FREE_HOLD_NANOS);
  const least = holdFor(job.class === 'live' ? worst.minOutputTokens : worst.outputTokens);
  return {
    ask: { meters, purpose, least, most: holdFor(worst.outputTokens), share },
    budgeted,
    surcharged: !budgeted && surcharge !== undefined,
    priced: { price: terms.price, worst, safeCutTokens },
  };
}

/** The output allowance that a hold pays for, if that is less than was asked. */
export function cutAllowance({ ask, priced }: Quote, held: Nanos): number | undefined {
  if (!priced || held >= ask.most) return undefined;
  const { worst, safeCutTokens } = priced;
  return Math.min(Math.floor((held - worst.inputNanos) / worst.nanosPerOutputToken), safeCutTokens);
}

/** A call that nobody can account for costs its hold, and an estimate never costs more than that. */
export function charge({ priced }: Quote, held: Nanos, ending: Ending): Nanos {
  if (ending.kind === 'lost') return held;
  const usage = ending.kind === 'reported' ? ending.report.usage : undefined;
  if (!usage || !priced) return 0;
  return Math.min(cost(priced.price, usage), usage.estimated ? held : Infinity);
}

export function budgetSpent(route: Route, meter: Meter): Problem {
  const message = `What is left of the ${meter.limit?.label} cannot pay for this request on ${route.id}.`;
  return { status: 429, code: 'budget_exceeded', message, final: true };
}
