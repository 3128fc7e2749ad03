import { sleep } from '../common/abortable.ts';
import { GatewayError } from '../common/gateway-error.ts';
import { own } from '../config/own.ts';
import { laneOf } from '../fleet/advert.ts';
import type { Attempts, Ending } from '../fleet/attempts.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { Hold, Ledger } from '../fleet/ledger.ts';
import type { Head, Order } from '../fleet/messages.ts';
import type { Plan, Route } from '../routing/types.ts';
import type { Claim, Grant } from '../scheduling/claim.ts';
import { cacheKeyOf, claimOf, resultOf } from './claim-of.ts';
import { LONGEST_RETRY_MS } from './next-step.ts';
import { clientPause, providerPause } from './pauses.ts';
import type { Places } from './places.ts';
import { budgetSpent, charge, cutAllowance, type Quote, quote } from './quote.ts';
import { LOST, paused, RECALLED, slow, UNSENT } from './setbacks.ts';
import type { Attempted, Job, Opening, Setback, Sink } from './types.ts';

/** After this many moves off a silent node, an attempt stays where it is. */
const MAX_MOVES = 2;

let attemptsMade = 0;

/** What an owner's attempts share. */
export interface Means {
  fleet: Fleet;
  attempts: Attempts;
  places: Places;
  ledger: Ledger;
}

export interface Turn {
  job: Job;
  plan: Plan;
  route: Route;
  /** The request's attempts so far, at any route. */
  earlier: readonly Attempted[];
  /** When the request turned to this route. */
  since: number;
  hasNext: boolean;
  sink: Sink;
}

/** One try at one route: wait for a place, hold the money, send, settle. */
export class Attempt {
  readonly #means: Means;
  readonly #turn: Turn;
  readonly #id: string;
  readonly #lane: string;
  readonly #beganAt = Date.now();
  #startedAt: number | undefined;
  #place: { claim: Claim; grant: Grant } | undefined;
  #paying: { quote: Quote; hold: Hold; cutToTokens?: number } | undefined;
  #opening: Opening | undefined;
  /** Why the owner itself stopped it. */
  #cut: Setback | undefined;

  constructor(means: Means, turn: Turn) {
    this.#means = means;
    this.#turn = turn;
    // A batch's line keeps its id when it is sent again, perhaps while its last owner still has an attempt open.
    this.#id = `${turn.job.id}.${means.fleet.link.presence.id}.${++attemptsMade}`;
    this.#lane = laneOf(turn.route);
  }

  async run(): Promise<Attempted> {
    try {
      // Again afterwards, as a pause may have begun during the wait.
      const setback = this.#pause() ?? (await this.#prepare()) ?? this.#pause();
      return setback ? this.#conclude({ kind: 'unsent' }, setback) : this.#conclude(await this.#send());
    } catch (error) {
      const known = error instanceof GatewayError;
      const attempted = this.#conclude({ kind: 'unsent' }, known ? { kind: 'absent', problem: error.problem } : UNSENT);
      if (!known) throw error;
      return attempted;
    }
  }

  #pause(): Setback | undefined {
    const { config } = this.#means.fleet.link;
    return clientPause(config, this.#turn.job) ?? providerPause(config, this.#turn.route);
  }

  async #prepare(): Promise<Setback | undefined> {
    const { job, route } = this.#turn;
    const pauseMs = this.#means.fleet.health.pauseMs(route.id);
    if (pauseMs > Math.min(LONGEST_RETRY_MS, job.deadline - Date.now())) return paused(route, pauseMs);
    if (pauseMs > 0) await sleep(pauseMs, job.signal);

    const refused = await this.#enter();
    if (refused || route.provider === undefined) return refused;

    const quoted = quote(job, route.provider, route, this.#place?.grant.sparedTokens);
    let blocked = false;
    const hold = await this.#means.ledger.hold(quoted.ask, job.signal, () => {
      // Waiting for money must not keep a place from a client that has some.
      this.#means.places.leave(this.#id);
      blocked = true;
    });
    if (hold.kind === 'spent') return { kind: 'spent', problem: budgetSpent(route, hold.meter) };
    this.#paying = { quote: quoted, hold, cutToTokens: cutAllowance(quoted, hold.nanos) };
    return blocked ? this.#enter() : undefined;
  }

  async #enter(): Promise<Setback | undefined> {
    const { job, plan, route, earlier, since } = this.#turn;
    const { fleet, places, attempts } = this.#means;
    const local = route.provider === undefined;
    const profile = plan.profile === undefined ? undefined : own(job.config.profiles, plan.profile);
    const patienceMs = local && plan.profile !== undefined ? plan.localWaitMs : fleet.link.leaseMs * 2;
    const limitMs = job.class === 'live' && profile?.lane_wait_seconds ? profile.lane_wait_seconds * 1000 : undefined;
    const again = this.#place !== undefined || earlier.some(({ placed }) => placed);
    const hasChoice = local && places.hasChoice(this.#lane);
    const claim = claimOf({ id: this.#id, job, route, earlier, since, again, limitMs, hasChoice }, Date.now());
    const recalled = (): void => {
      this.#cut ??= RECALLED;
      attempts.cancel(this.#id);
    };
    const verdict = await places.enter(claim, { patienceMs, limitMs, signal: job.signal, recalled });
    if ('problem' in verdict) return verdict;
    this.#place = { claim, grant: verdict };
    return this.#cut;
  }

  #order(): Order {
    const { job, route, hasNext, earlier } = this.#turn;
    const { path, headers, facts } = job.request;
    const { dialect, model, sampling } = route;
    const budgeted = this.#paying?.quote.budgeted;
    const maxOutputTokens = this.#paying?.cutToTokens ?? route.maxOutputTokens;
    const cache = this.#place?.grant.cache;
    const cacheKey = this.#place && cacheKeyOf(job, route, this.#place.claim);
    return {
      id: this.#id,
      owner: this.#means.fleet.link.presence.id,
      class: job.class,
      route: route.id,
      target: {
        dialect,
        model,
        sampling,
        maxOutputTokens,
        budgeted,
        cache,
        cacheKey,
        verify: hasNext && route.provider === undefined,
      },
      settled: earlier.filter(({ setback }) => setback?.problem.code === 'node_stalled').length >= MAX_MOVES,
      protocol: facts.protocol,
      path,
      headers,
    };
  }

  #send(): Promise<Ending> {
    const { job, plan, route, hasNext, sink } = this.#turn;
    const { attempts, places } = this.#means;
    job.signal.throwIfAborted();
    const cancel = (): void => attempts.cancel(this.#id);
    const giveUp = (): void => {
      this.#cut = slow(route, plan.localWaitMs);
      cancel();
    };
    let patience: NodeJS.Timeout | undefined;
    job.signal.addEventListener('abort', cancel);
    return new Promise((resolve) => {
      attempts.start(
        this.#place?.grant.node ?? this.#lane,
        this.#order(),
        job.request,
        Math.max(1, job.deadline - Date.now()),
        {
          started: () => {
            this.#startedAt = Date.now();
            job.onStart?.();
            if (hasNext && route.provider === undefined && !job.batch) patience = setTimeout(giveUp, plan.localWaitMs);
          },
          accepted: () => clearTimeout(patience),
          content: (bytes, head, delivered) => {
            clearTimeout(patience);
            if (this.#cut) return;
            if (head) places.begun(this.#id, head.limits);
            this.#opening ??= head && this.#open(head);
            if (this.#opening) sink(this.#opening, bytes, delivered);
          },
          ended: (ending) => {
            clearTimeout(patience);
            job.signal.removeEventListener('abort', cancel);
            resolve(ending);
          },
        },
      );
    });
  }

  #open(head: Head): Opening {
    return { plan: this.#turn.plan, route: this.#turn.route, head, cutToTokens: this.#paying?.cutToTokens };
  }

  #setbackOf(ending: Ending, early?: Setback): Setback | undefined {
    const { job } = this.#turn;
    if (this.#cut) return this.#cut;
    if (ending.kind === 'reported' && !ending.report.failure) return undefined;
    if (job.signal.aborted) return { kind: 'stopped', problem: (job.signal.reason as GatewayError).problem };
    if (ending.kind === 'reported') {
      // The executor stopped it, as it is shutting down or took this process for dead. The route is not at fault.
      return ending.report.failure?.problem.code === 'interrupted' ? LOST : ending.report.failure;
    }
    return early ?? (ending.kind === 'lost' ? LOST : UNSENT);
  }

  #conclude(ending: Ending, early?: Setback): Attempted {
    const route = this.#turn.route.id;
    const reported = ending.kind === 'reported' ? ending : undefined;
    const usage = reported?.report.usage;
    const nanos = this.#paying && charge(this.#paying.quote, this.#paying.hold.nanos, ending);
    this.#paying?.hold.settle({ nanos: nanos ?? 0, attempt: this.#id, route, usage });

    const setback = this.#setbackOf(ending, early);
    this.#means.places.leave(this.#id, resultOf(ending, setback));
    const head = setback ? undefined : reported?.report.head;
    const now = Date.now();
    const startedAt = this.#startedAt ?? now;
    return {
      record: {
        route,
        result: setback?.kind ?? 'answered',
        waited_ms: startedAt - this.#beganAt,
        took_ms: now - startedAt,
      },
      lane: this.#lane,
      node: this.#place?.grant.node,
      placed: this.#place !== undefined,
      paced: reported?.report.head?.limits !== undefined,
      opening: this.#opening ?? (head && this.#open(head)),
      bytes: reported?.bytes,
      setback,
      usage,
      nanos: this.#paying?.quote.priced && nanos,
      surcharged: this.#paying?.quote.surcharged,
    };
  }
}
